#pragma once

#include "core/error.h"

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

/// Python's pickles, read as plain data. Nothing is ever called: a call is only recorded, with its arguments.
namespace jostle::pickle {

/// Values point at each other, and may do so in a cycle. Whoever walks them must bound the walk.
struct Value {
    enum class Kind {
        None,
        Integer, ///< True and False are 1 and 0.
        Real,    ///< An integer that needs more than 64 bits is a real that is not a number.
        Text,
        Bytes, ///< A string of Python 2 is of this kind too.
        List,  ///< Tuples and sets are lists too.
        Dict,
        Name,      ///< `text` names a function or a class, as in "numpy.dtype".
        Object,    ///< The function or class in `text` would be called on `items`, and then given `state`.
        Persistent ///< `items` holds the one key of something that is stored outside the pickle.
    };

    Kind kind = Kind::None;
    int64_t integer = 0;
    double real = 0;
    std::string_view text;
    std::vector<const Value*> items;
    /// An object has entries too if it is a kind of dict, such as an OrderedDict.
    std::vector<std::pair<const Value*, const Value*>> entries;
    const Value* state = nullptr;

    bool isString() const { return kind == Kind::Text || kind == Kind::Bytes; }
    bool isObject(std::string_view name) const { return kind == Kind::Object && text == name; }
    /// Returns the entry whose key is this text or these bytes, or null.
    const Value* find(std::string_view key) const;

    // These refuse a value of another kind, or one that lacks the item.
    const Value& item(size_t index) const;
    int64_t asInteger() const;
    double asReal() const;
    std::string_view asString() const;
    std::vector<int64_t> asIntegers() const;
    /// Also takes the call of "_codecs.encode" that stands for bytes in Python 3's protocol 2.
    std::string asBytes() const;
};

/// The refusal of a function or class that is not allowed. The caller may add advice to it.
class UnknownName : public InputError {
public:
    using InputError::InputError;
};

/// Whether the bytes start as a pickle of protocol 2 to 5 does.
bool probe(std::string_view start);

/// One pickle of protocol 2 to 5.
class Pickle {
public:
    /// Reads the pickle that `bytes` starts with. The values point into `bytes`, which must outlive them.
    /// A function or class that none of the globs in `allowed` matches is refused by its name.
    Pickle(std::string_view bytes, const std::vector<std::string_view>& allowed);
    Pickle(const Pickle&) = delete;
    Pickle& operator=(const Pickle&) = delete;

    const Value& root() const { return *root_; }
    /// Every value, in the order in which they were made.
    const std::deque<Value>& values() const { return values_; }
    /// The bytes that follow the pickle.
    std::string_view rest() const { return rest_; }

private:
    class Machine;

    std::deque<Value> values_;
    std::deque<std::string> names_;
    const Value* root_ = nullptr;
    std::string_view rest_;
};

} // namespace jostle::pickle
