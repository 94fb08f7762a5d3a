#pragma once

#include "document/document.h"

namespace jostle {

/// The runs that are kept, which are the rows of the Results page. They outlast a change of model or images,
/// and give way to those of an experiment file that is opened.
class RunList : public QObject {
    Q_OBJECT

public:
    /// A run keeps its number while others come and go.
    using Id = uint64_t;

    /// This much of a row can be undone.
    struct Row {
        Id id = 0;
        std::string name;
        Look look;

        bool operator==(const Row&) const = default;
    };

    explicit RunList(Document& document);

    /// Each has a name and a listing.
    const std::vector<Experiment>& all() const { return runs_; }
    Id idAt(size_t row) const { return ids_[row]; }
    std::optional<size_t> rowOf(Id id) const;
    const Experiment& at(Id id) const { return runs_[rowOf(id).value()]; }
    /// Returns null for a run that was removed.
    const Experiment* find(Id id) const;

    /// Gives a run without a listing a colour of its own, and any run a name that no other has.
    Id add(Experiment run);
    /// Keeps a run of this study, or pins the row that it has already.
    void pin(const Experiment& run, const Study& study, const std::string& name);
    bool isPinned(const Experiment& run) const;
    bool hasPinsBeside(const Experiment& live) const;
    /// Takes the pins off the plot of `live`. They keep their rows.
    void unpinBeside(const Experiment& live);

    void rename(Id id, const std::string& name);
    void restyle(const std::vector<Id>& ids, const std::function<void(Look&)>& change);
    void remove(const std::vector<Id>& ids);
    /// Gives a row the result of `run`, with the files that it rests on. The row keeps its name and its look.
    void update(Id id, Experiment run, bool isFinal);

    std::vector<Row> rows() const;
    /// Goes back to rows that the list has had since the open files were opened.
    void restore(const std::vector<Row>& wanted);

Q_SIGNALS:
    /// A row has come or gone, has another name or look, or has its final result.
    void changed();
    /// The rows are now those of an experiment file.
    void replaced();
    /// A run has more of its result.
    void progressed(jostle::RunList::Id id);

private:
    void append(Experiment run);
    void takeConfirmations(const Study& study);

    std::vector<Experiment> runs_;
    std::vector<Id> ids_;
    std::map<Id, Experiment> removed_; ///< Undo can bring these back.
    Id lastId_ = 0;
};

} // namespace jostle
