#include "io/pickle.h"

#include "core/error.h"
#include "io/text.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>
#include <ranges>

namespace jostle::pickle {
namespace {

using Kind = Value::Kind;

/// Each opcode makes one value at most, so this bounds the memory too.
constexpr size_t mostOpcodes = 3'000'000;
constexpr size_t longestName = 200;

/// The names are those of Python's pickletools.
enum class Opcode : uint8_t {
    Mark = '(',
    EmptyTuple = ')',
    Stop = '.',
    Pop = '0',
    PopMark = '1',
    BinBytes = 'B',
    ShortBinBytes = 'C',
    BinFloat = 'G',
    BinInt = 'J',
    BinInt1 = 'K',
    BinInt2 = 'M',
    None = 'N',
    BinPersId = 'Q',
    Reduce = 'R',
    BinString = 'T',
    ShortBinString = 'U',
    BinUnicode = 'X',
    EmptyList = ']',
    Append = 'a',
    Build = 'b',
    Global = 'c',
    Appends = 'e',
    BinGet = 'h',
    LongBinGet = 'j',
    BinPut = 'q',
    LongBinPut = 'r',
    SetItem = 's',
    Tuple = 't',
    SetItems = 'u',
    EmptyDict = '}',
    Proto = 0x80,
    NewObj = 0x81,
    Tuple1 = 0x85,
    Tuple2 = 0x86,
    Tuple3 = 0x87,
    NewTrue = 0x88,
    NewFalse = 0x89,
    Long1 = 0x8a,
    ShortBinUnicode = 0x8c,
    BinUnicode8 = 0x8d,
    BinBytes8 = 0x8e,
    EmptySet = 0x8f,
    AddItems = 0x90,
    FrozenSet = 0x91,
    StackGlobal = 0x93,
    Memoize = 0x94,
    Frame = 0x95,
    ByteArray8 = 0x96
};

[[noreturn]] void refuseDamagedPickle() {
    refuse("Its pickle is damaged, or cut short.");
}

} // namespace

/// Python's stack machine, without its calls.
class Pickle::Machine {
public:
    Machine(Pickle& pickle, const std::vector<std::string_view>& allowed)
        : pickle_(pickle), allowed_(allowed) {}

    const Value* run() {
        for (size_t count = 0; count < mostOpcodes; ++count) {
            const auto opcode = static_cast<Opcode>(number(1));
            if (opcode == Opcode::Stop)
                return &pop();
            if (!pushPlain(opcode) && !collect(opcode) && !construct(opcode) && !keepBooks(opcode))
                refuse("Its pickle is damaged, or uses the opcode {:#04x}, which is not supported.",
                       static_cast<int>(opcode));
        }
        refuse("Its pickle has more than {} opcodes.", mostOpcodes);
    }

private:
    std::string_view take(uint64_t count) {
        if (count > pickle_.rest_.size())
            refuseDamagedPickle();
        const std::string_view taken = pickle_.rest_.substr(0, count);
        pickle_.rest_.remove_prefix(count);
        return taken;
    }

    uint64_t number(size_t width) {
        uint64_t value = 0;
        std::memcpy(&value, take(width).data(), width);
        return value;
    }

    std::string_view line() {
        const std::string_view text = take(pickle_.rest_.find('\n'));
        take(1);
        return text;
    }

    Value& top() {
        if (stack_.size() <= (marks_.empty() ? 0 : marks_.back()))
            refuseDamagedPickle();
        return *stack_.back();
    }

    Value& pop() {
        Value& value = top();
        stack_.pop_back();
        return value;
    }

    std::vector<const Value*> popLast(size_t count) {
        std::vector<const Value*> values(count);
        for (const Value*& value : std::views::reverse(values))
            value = &pop();
        return values;
    }

    std::vector<const Value*> popToMark() {
        if (marks_.empty())
            refuseDamagedPickle();
        std::vector<const Value*> values = popLast(stack_.size() - marks_.back());
        marks_.pop_back();
        return values;
    }

    void push(Value value) { stack_.push_back(&pickle_.values_.emplace_back(std::move(value))); }
    void pushInteger(int64_t value) { push({.kind = Kind::Integer, .integer = value}); }
    void pushString(Kind kind, size_t lengthWidth) {
        push({.kind = kind, .text = take(number(lengthWidth))});
    }
    void pushList(std::vector<const Value*> items) { push({.kind = Kind::List, .items = std::move(items)}); }

    void pushLong() {
        const size_t width = number(1);
        if (width == 0) {
            pushInteger(0);
        } else if (width > sizeof(int64_t)) {
            push({.kind = Kind::Real, .real = NAN, .text = take(width)});
        } else {
            // Shifting up and down again extends the sign.
            const size_t spare = 8 * (sizeof(int64_t) - width);
            pushInteger(static_cast<int64_t>(number(width) << spare) >> spare);
        }
    }

    void pushName(std::string_view module, std::string_view member) {
        if (module.size() + member.size() > longestName)
            refuseDamagedPickle();
        const std::string& name = pickle_.names_.emplace_back(fmt::format("{}.{}", module, member));
        if (std::ranges::none_of(allowed_, [&](std::string_view glob) { return matchesGlob(glob, name); }))
            throw UnknownName(fmt::format(
                "Its pickle needs the Python code {}, and Jostle never runs code from a file.", name));
        push({.kind = Kind::Name, .text = name});
    }

    void append(const std::vector<const Value*>& items) {
        Value& list = top();
        if (list.kind != Kind::List)
            refuseDamagedPickle();
        list.items.insert(list.items.end(), items.begin(), items.end());
    }

    void setItems(const std::vector<const Value*>& keysAndValues) {
        Value& dict = top();
        if ((dict.kind != Kind::Dict && dict.kind != Kind::Object) || keysAndValues.size() % 2 != 0)
            refuseDamagedPickle();
        for (size_t i = 0; i < keysAndValues.size(); i += 2)
            dict.entries.emplace_back(keysAndValues[i], keysAndValues[i + 1]);
    }

    void call() {
        constexpr size_t mostArguments = 16;
        const Value& arguments = pop();
        const Value& named = pop();
        // PyTorch's older format wraps a class in a persistent key, together with its source code.
        const Value& function = named.kind == Kind::Persistent ? named.item(0).item(1) : named;
        if (function.kind != Kind::Name || arguments.kind != Kind::List ||
            arguments.items.size() > mostArguments)
            refuseDamagedPickle();
        push({.kind = Kind::Object, .text = function.text, .items = arguments.items});
    }

    void recall(uint64_t key) {
        const auto found = memo_.find(key);
        if (found == memo_.end())
            refuseDamagedPickle();
        stack_.push_back(found->second);
    }

    // Each of these four carries out one family of opcodes, and returns false for any other.

    bool pushPlain(Opcode opcode) {
        using enum Opcode;
        switch (opcode) {
        case None:
            push({});
            break;
        case NewTrue:
            pushInteger(1);
            break;
        case NewFalse:
            pushInteger(0);
            break;
        case BinInt1:
            pushInteger(static_cast<int64_t>(number(1)));
            break;
        case BinInt2:
            pushInteger(static_cast<int64_t>(number(2)));
            break;
        case BinInt:
            pushInteger(static_cast<int32_t>(number(4)));
            break;
        case Long1:
            pushLong();
            break;
        case BinFloat:
            push({.kind = Kind::Real, .real = std::bit_cast<double>(__builtin_bswap64(number(8)))});
            break;
        case ShortBinUnicode:
            pushString(Kind::Text, 1);
            break;
        case BinUnicode:
            pushString(Kind::Text, 4);
            break;
        case BinUnicode8:
            pushString(Kind::Text, 8);
            break;
        case ShortBinString:
        case ShortBinBytes:
            pushString(Kind::Bytes, 1);
            break;
        case BinString:
        case BinBytes:
            pushString(Kind::Bytes, 4);
            break;
        case BinBytes8:
        case ByteArray8:
            pushString(Kind::Bytes, 8);
            break;
        default:
            return false;
        }
        return true;
    }

    bool collect(Opcode opcode) {
        using enum Opcode;
        switch (opcode) {
        case EmptyTuple:
        case EmptyList:
        case EmptySet:
            pushList({});
            break;
        case EmptyDict:
            push({.kind = Kind::Dict});
            break;
        case Tuple1:
            pushList(popLast(1));
            break;
        case Tuple2:
            pushList(popLast(2));
            break;
        case Tuple3:
            pushList(popLast(3));
            break;
        case Tuple:
        case FrozenSet:
            pushList(popToMark());
            break;
        case Append:
            append(popLast(1));
            break;
        case Appends:
        case AddItems:
            append(popToMark());
            break;
        case SetItem:
            setItems(popLast(2));
            break;
        case SetItems:
            setItems(popToMark());
            break;
        default:
            return false;
        }
        return true;
    }

    bool construct(Opcode opcode) {
        using enum Opcode;
        switch (opcode) {
        case Global: {
            const std::string_view module = line();
            pushName(module, line());
            break;
        }
        case StackGlobal: {
            const std::vector<const Value*> parts = popLast(2);
            pushName(parts[0]->asString(), parts[1]->asString());
            break;
        }
        case Reduce:
        case NewObj:
            call();
            break;
        case Build: {
            const Value& state = pop();
            top().state = &state;
            break;
        }
        case BinPersId:
            push({.kind = Kind::Persistent, .items = popLast(1)});
            break;
        default:
            return false;
        }
        return true;
    }

    bool keepBooks(Opcode opcode) {
        using enum Opcode;
        switch (opcode) {
        case Proto:
            take(1);
            break;
        case Frame:
            take(8);
            break;
        case Mark:
            marks_.push_back(stack_.size());
            break;
        case Pop:
            pop();
            break;
        case PopMark:
            popToMark();
            break;
        case BinPut:
            memo_[number(1)] = &top();
            break;
        case LongBinPut:
            memo_[number(4)] = &top();
            break;
        case Memoize:
            memo_[memo_.size()] = &top();
            break;
        case BinGet:
            recall(number(1));
            break;
        case LongBinGet:
            recall(number(4));
            break;
        default:
            return false;
        }
        return true;
    }

    Pickle& pickle_;
    const std::vector<std::string_view>& allowed_;
    std::vector<Value*> stack_;
    std::vector<size_t> marks_;
    std::map<uint64_t, Value*> memo_;
};

Pickle::Pickle(std::string_view bytes, const std::vector<std::string_view>& allowed) : rest_(bytes) {
    if (!probe(bytes))
        refuseDamagedPickle();
    root_ = Machine(*this, allowed).run();
}

bool probe(std::string_view start) {
    return start.size() > 2 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5;
}

} // namespace jostle::pickle
