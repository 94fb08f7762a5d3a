#include "figures/model_diagram.h"

#include <algorithm>
#include <cmath>

namespace jostle {
namespace {

constexpr double boxWidth = 14.5;
constexpr double rowGap = 1.3;
/// Whatever takes room in a row keeps this much clear on both sides.
constexpr double clearance = 0.45;

/// Puts each box in the first row below its inputs. Paths of boxes then get a column each, and the edges that
/// skip rows get a lane each, as near as there is room.
class DiagramLayout {
public:
    explicit DiagramLayout(ModelDiagram& diagram)
        : diagram_(diagram), boxes_(diagram.boxes), rowOf_(boxes_.size()), next_(boxes_.size()) {}

    void run() {
        findRows();
        placeBoxes();
        for (size_t to = 0; to < boxes_.size(); ++to)
            for (const size_t from : boxes_[to].inputs)
                diagram_.edges.push_back({from, to});
        // Short edges go first, so that longer ones pass outside them.
        std::ranges::stable_sort(diagram_.edges, {}, [this](const ModelDiagram::Edge& edge) {
            return rowOf_[edge.to] - rowOf_[edge.from];
        });
        for (ModelDiagram::Edge& edge : diagram_.edges) {
            route(edge);
            diagram_.bounds |= edge.path.boundingRect();
        }
        for (const ModelDiagram::Box& box : boxes_)
            diagram_.bounds |= box.place;
        diagram_.bounds.adjust(-1, -0.5, 1, 0.5);
    }

private:
    struct Row {
        double top = 0;
        double height = 0;
        std::vector<std::pair<double, double>> taken; ///< Each is a stretch from left to right.
    };

    double heightOf(size_t box) const { return boxes_[box].tensors.empty() ? 1.4 : 2.6; }

    void findRows() {
        for (size_t box = 0; box < boxes_.size(); ++box) {
            for (const size_t input : boxes_[box].inputs)
                rowOf_[box] = std::max(rowOf_[box], rowOf_[input] + 1);
            rows_.resize(std::max(rows_.size(), rowOf_[box] + 1));
            rows_[rowOf_[box]].height = std::max(rows_[rowOf_[box]].height, heightOf(box));
        }
        for (size_t row = 1; row < rows_.size(); ++row)
            rows_[row].top = rows_[row - 1].top + rows_[row - 1].height + rowGap;
    }

    /// Takes a stretch of this width in the rows from `first` to `last`, and returns its middle.
    double take(double width, size_t first, size_t last, double wanted) {
        const double reach = width / 2 + clearance;
        std::vector<std::pair<double, double>> taken;
        for (size_t row = first; row <= last; ++row)
            taken.insert(taken.end(), rows_[row].taken.begin(), rows_[row].taken.end());
        std::ranges::sort(taken);
        constexpr double slack = 1e-6;
        double right = wanted;
        for (const auto& [from, to] : taken)
            if (from + slack < right + reach && to - slack > right - reach)
                right = to + reach;
        std::ranges::sort(taken, std::greater(), &std::pair<double, double>::second);
        double left = wanted;
        for (const auto& [from, to] : taken)
            if (from + slack < left + reach && to - slack > left - reach)
                left = from - reach;
        const double middle = wanted - left + slack < right - wanted ? left : right;
        for (size_t row = first; row <= last; ++row)
            rows_[row].taken.emplace_back(middle - reach, middle + reach);
        return middle;
    }

    void placeBoxes() {
        std::vector<size_t> stepsToEnd(boxes_.size());
        std::vector<std::vector<size_t>> readers(boxes_.size());
        for (size_t box = boxes_.size(); box-- > 0;) {
            for (const size_t input : boxes_[box].inputs) {
                stepsToEnd[input] = std::max(stepsToEnd[input], stepsToEnd[box] + 1);
                readers[input].insert(readers[input].begin(), box);
            }
        }
        const auto isPlaced = [this](size_t box) { return boxes_[box].place.isValid(); };
        for (size_t start = 0; start < boxes_.size(); ++start) {
            if (isPlaced(start))
                continue;
            std::vector<size_t> path{start};
            for (;;) {
                std::vector<size_t>& open = readers[path.back()];
                std::erase_if(open, isPlaced);
                if (open.empty())
                    break;
                next_[path.back()] =
                    *std::ranges::max_element(open, {}, [&](size_t box) { return stepsToEnd[box]; });
                path.push_back(next_[path.back()]);
            }
            const std::vector<size_t>& inputs = boxes_[start].inputs;
            const double x = take(boxWidth, rowOf_[start], rowOf_[path.back()],
                                  inputs.empty() ? 0 : boxes_[inputs.back()].place.center().x());
            for (const size_t box : path) {
                const Row& row = rows_[rowOf_[box]];
                boxes_[box].place = {x - boxWidth / 2, row.top + (row.height - heightOf(box)) / 2, boxWidth,
                                     heightOf(box)};
            }
        }
    }

    /// An edge leaves and enters a box on the side that it comes from, so that it doesn't merge with others.
    static double portOf(const QRectF& box, double towards) {
        return std::clamp(towards, box.left() + box.width() / 6, box.right() - box.width() / 6);
    }

    void route(ModelDiagram::Edge& edge) {
        const QRectF& from = boxes_[edge.from].place;
        const QRectF& to = boxes_[edge.to].place;
        const Row& first = rows_[rowOf_[edge.from]];
        const Row& last = rows_[rowOf_[edge.to]];
        double start = portOf(from, to.center().x());
        double end = portOf(to, from.center().x());
        QPolygonF lane;
        if (next_[edge.from] != edge.to && rowOf_[edge.to] > rowOf_[edge.from] + 1) {
            const double x = take(0, rowOf_[edge.from] + 1, rowOf_[edge.to] - 1, from.center().x());
            lane = {{x, first.top + first.height + rowGap}, {x, last.top - rowGap}};
            start = portOf(from, x);
            end = portOf(to, x);
        }
        edge.path << QPointF(start, from.bottom()) << QPointF(start, first.top + first.height) << lane
                  << QPointF(end, last.top) << QPointF(end, to.top());
    }

    ModelDiagram& diagram_;
    std::vector<ModelDiagram::Box>& boxes_;
    std::vector<size_t> rowOf_;
    std::vector<size_t> next_; ///< Each box has the next one in its column here, or else 0.
    std::vector<Row> rows_;
};

} // namespace

void layOut(ModelDiagram& diagram) {
    DiagramLayout(diagram).run();
}

} // namespace jostle
