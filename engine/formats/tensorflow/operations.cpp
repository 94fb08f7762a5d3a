#include "formats/tensorflow/operations.h"

namespace jostle::tensorflow {

const std::string& Operation::input(size_t index) const {
    if (index >= inputs.size())
        refuse("Its input {} is missing.", index + 1);
    return inputs[index];
}

void addOperations(Translations& table, std::initializer_list<const char*> names, Translation translation) {
    for (const char* name : names)
        table[name] = translation;
}

Translation translationOf(const std::string& name) {
    static const auto table = [] {
        Translations ops;
        addLayerOperations(ops);
        addArithmeticOperations(ops);
        addLayoutOperations(ops);
        return ops;
    }();
    return table.contains(name) ? table.at(name) : nullptr;
}

} // namespace jostle::tensorflow
