#include "core/error.h"
#include "formats/consumption.h"
#include "formats/onnx/importer.h"

#include <cmath>
#include <numeric>

// ONNX's Resize and Upsample become one of the graph's ops for each axis that changes.
namespace jostle::onnxformat {
namespace {

/// Upsample, and Resize before opset 11, have neither a region nor a choice of coordinates.
bool isEarlyResize(const Importer& in, const SourceNode& node) {
    return node.op == "Upsample" || in.opset() < 11;
}

/// An op that has all the attributes that don't depend on the axis.
Node resizingRules(const Importer& in, const SourceNode& node) {
    const auto oneOf = [&](const char* name, const std::string& otherwise, std::string_view known) {
        std::string value = node.text(name, otherwise);
        if (!formats::isListed(value, known))
            refuse("Its {} \"{}\" is not supported.", name, value);
        return value;
    };
    oneOf("keep_aspect_ratio_policy", "stretch", "stretch");
    const bool isEarly = isEarlyResize(in, node);
    const std::string mode = oneOf("mode", "nearest", "nearest linear cubic");
    std::string coordinates =
        oneOf("coordinate_transformation_mode", isEarly ? "asymmetric" : "half_pixel",
              "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric "
              "tf_half_pixel_for_nn");
    std::string rounding = oneOf("nearest_mode", isEarly ? "floor" : "round_prefer_floor",
                                 "round_prefer_floor round_prefer_ceil floor ceil");
    // Opset 13 dropped this rule. It lies half an element beyond half_pixel, which the rounding can make up
    // for.
    if (coordinates == "tf_half_pixel_for_nn") {
        if (mode != "nearest" || !formats::isListed(rounding, "floor round_prefer_floor"))
            refuse("tf_half_pixel_for_nn is supported only with the nearest element, rounded down.");
        coordinates = "half_pixel";
        rounding = rounding == "floor" ? "round_prefer_ceil" : "ceil";
    }
    return {"Resize",
            {},
            {},
            {{"mode", mode},
             {"coordinate_transformation_mode", coordinates},
             {"nearest_mode", rounding},
             {"cubic_coeff_a", node.real("cubic_coeff_a", -0.75F)},
             {"exclude_outside", node.integer("exclude_outside")},
             {"antialias", node.integer("antialias")}}};
}

/// Gives `own` the extent that a scale leads to, and the scale too if that extent is rounded.
void setScaledExtent(Node& own, int64_t before, float scale) {
    const float exact = scale * static_cast<float>(before);
    if (std::isnan(exact) || exact < 1 || exact >= 0x1p31F)
        refuse("It can't scale an axis of {} by {}.", before, scale);
    own.attributes["extent"] = static_cast<int64_t>(exact);
    if (exact == std::floor(exact))
        return;
    if (own.text("coordinate_transformation_mode") == "align_corners")
        refuse("Runtimes disagree on align_corners with a scale that gives no whole size. Export it with a "
               "size.");
    own.attributes["scale"] = scale;
}

std::string resize(Importer& in, const SourceNode& node) {
    std::string value = in.operand(node.input(0));
    const Shape shape = in.shapeOf(value);
    const bool isEarly = isEarlyResize(in, node);
    const auto numbers = [&](size_t index) {
        return node.hasInput(index) ? in.constant(node.input(index)) : Constant();
    };
    std::vector<float> scales = node.reals("scales");
    for (const double scale : numbers(isEarly ? 1 : 2).values)
        scales.push_back(static_cast<float>(scale));
    const Shape sizes = numbers(3).integers();
    Shape axes(shape.size());
    std::iota(axes.begin(), axes.end(), 0);
    axes = node.integers("axes", axes);
    if (scales.size() + sizes.size() != axes.size() || (!scales.empty() && !sizes.empty()))
        refuse("It needs either a scale or a size for each axis.");

    const Node rules = resizingRules(in, node);
    for (size_t index = 0; index < axes.size(); ++index) {
        const size_t axis = resolveAxis(axes[index], shape.size());
        Node own = rules;
        own.inputs = {value};
        own.attributes["axis"] = static_cast<int64_t>(axis);
        if (scales.empty())
            own.attributes["extent"] = sizes[index];
        else
            setScaledExtent(own, shape[axis], scales[index]);
        if (isEarly && own.integer("extent") < shape[axis])
            own.attributes["nearest_mode"] = "ceil";
        if (own.integer("extent") != shape[axis] || own.has("scale"))
            value = in.emit(own);
    }
    return value;
}

} // namespace

void addResizing(Translations& ops) {
    ops.insert({{"Resize", resize}, {"Upsample", resize}});
}

} // namespace jostle::onnxformat
