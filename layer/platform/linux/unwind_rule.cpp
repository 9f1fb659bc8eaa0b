#include "platform/unwind_rule.h"

#include <dwarf.h>

#include <array>
#include <cstring>
#include <string_view>

// The runtime's own unwinder cannot be used: it reads the code at a return address that it has no table for, and some
// fiber libraries end their stacks with a wild one. Nor can it start from another thread's registers.
namespace fencepost::platform {

struct TableBases {
    void* text;
    void* data;
    void* function;
};
extern "C" const uint8_t* find_frame_description(void* instruction, TableBases* bases) asm("_Unwind_Find_FDE");

namespace {

#if defined(__x86_64__)
constexpr uint64_t kFramePointer = 6;
constexpr uint64_t kStackPointer = 7;
#else
constexpr uint64_t kFramePointer = 29;
constexpr uint64_t kStackPointer = 31;
#endif

struct Cursor {
    // Of the record that starts with its length at `record`.
    static Cursor inside(const uint8_t* record) {
        Cursor cursor{record, record};
        const auto length = cursor.fixed<uint32_t>();
        cursor.end = cursor.at + (length != UINT32_MAX ? length : 0);
        return cursor;
    }

    template <typename Number>
    Number fixed() {
        Number number{};
        std::memcpy(&number, at, sizeof number);
        at += sizeof number;
        return number;
    }

    uint64_t number(bool is_signed = false) {
        uint64_t value = 0;
        for (int shift = 0; shift < 63;) {
            const uint8_t byte = *at++;
            value |= uint64_t{byte & 0x7FU} << shift;
            shift += 7;
            if ((byte & 0x80) != 0) continue;
            return is_signed && (byte & 0x40) != 0 ? value | ~uint64_t{0} << shift : value;
        }
        return value;
    }
    int64_t offset(bool is_signed) { return static_cast<int64_t>(number(is_signed)); }

    Cursor block() {
        const uint64_t size = number();
        at += size;
        return {at - size, at};
    }

    void skip_address(uint8_t encoding) {
        const int form = encoding & 0x07;
        if (form == DW_EH_PE_uleb128) number();
        if (form != DW_EH_PE_uleb128) at += form == DW_EH_PE_udata2 ? 2 : form == DW_EH_PE_udata4 ? 4 : 8;
    }

    const uint8_t* at;
    const uint8_t* end;
};

class Interpreter {
  public:
    Interpreter(uintptr_t function, uintptr_t instruction) : location_(function), instruction_(instruction) {
        row_.rule.function = function;
    }

    std::optional<UnwindRule> run(const uint8_t* description) {
        Cursor own = Cursor::inside(description);
        const uint8_t* const link = own.at;
        Cursor common = Cursor::inside(link - own.fixed<uint32_t>());
        if (own.at >= own.end || !read_header(common) || !execute(common)) return std::nullopt;
        initial_ = row_.rule;
        own.skip_address(address_encoding_);
        own.skip_address(address_encoding_);
        own.block();
        return execute(own) && row_.fits ? std::optional(row_.rule) : std::nullopt;
    }

  private:
    using Base = UnwindRule::Base;
    struct Row {
        UnwindRule rule;
        bool fits = true;
    };

    bool read_header(Cursor& common) {
        common.fixed<uint32_t>();
        const auto version = common.fixed<uint8_t>();
        const std::string_view extras(reinterpret_cast<const char*>(common.at));
        if (!extras.starts_with('z') || (version != 1 && version != 3)) return false;
        common.at += extras.size() + 1;
        code_unit_ = common.number();
        data_unit_ = common.offset(true);
        return_register_ = common.number();
        Cursor data = common.block();
        for (const char extra : extras) {
            if (extra == 'R') address_encoding_ = data.fixed<uint8_t>();
            if (extra == 'P') data.skip_address(data.fixed<uint8_t>());
            if (extra == 'L') data.fixed<uint8_t>();
            if (extra == 'S') return false;
        }
        return true;
    }

    void save(uint64_t which, std::optional<int64_t> at) {
        if (which == return_register_) row_.rule.return_address_at = at;
        if (which != kFramePointer) return;
        row_.rule.frame_pointer_at = at;
        row_.rule.frame_pointer_is_chained = false;
    }
    void restore(uint64_t which) {
        save(which, which == kFramePointer ? initial_.frame_pointer_at : initial_.return_address_at);
    }
    void lose(uint64_t which) { row_.fits &= which != kFramePointer && which != return_register_; }

    void set_base(uint64_t which) {
        row_.fits = which == kFramePointer || which == kStackPointer;
        row_.rule.base = which == kFramePointer ? Base::FromFramePointer : Base::FromStackPointer;
    }

    // GCC writes these two expressions for a function that realigns its stack.
    void set_base(Cursor expression) {
        row_.fits = expression.fixed<uint8_t>() == DW_OP_breg0 + kFramePointer;
        if (!row_.fits) return;
        row_.rule.base = Base::SavedNearFramePointer;
        row_.rule.base_offset = expression.offset(true);
        row_.fits = expression.at + 1 == expression.end && *expression.at == DW_OP_deref;
    }
    void save(uint64_t which, Cursor expression) {
        const bool is_chained = which == kFramePointer && expression.at + 2 == expression.end &&
                                expression.at[0] == DW_OP_breg0 + kFramePointer && expression.at[1] == 0;
        if (!is_chained) return lose(which);
        row_.rule.frame_pointer_is_chained = true;
    }

    bool execute(Cursor code) {
        while (code.at < code.end && location_ <= instruction_) {
            const auto operation = code.fixed<uint8_t>();
            const uint64_t operand = operation & 0x3F;
            const int kind = operation & 0xC0;
            if (kind == DW_CFA_advance_loc) location_ += operand * code_unit_;
            if (kind == DW_CFA_offset) save(operand, code.offset(false) * data_unit_);
            if (kind == DW_CFA_restore) restore(operand);
            if (kind == 0 && !execute_extended(operation, code)) return false;
        }
        return true;
    }

    bool execute_extended(uint8_t operation, Cursor& code) {
        switch (operation) {
            case DW_CFA_nop:
                return true;
            case DW_CFA_advance_loc1:
                location_ += code.fixed<uint8_t>() * code_unit_;
                return true;
            case DW_CFA_advance_loc2:
                location_ += code.fixed<uint16_t>() * code_unit_;
                return true;
            case DW_CFA_advance_loc4:
                location_ += code.fixed<uint32_t>() * code_unit_;
                return true;
            case DW_CFA_remember_state:
                if (depth_ == remembered_.size()) return false;
                remembered_[depth_++] = row_;
                return true;
            case DW_CFA_restore_state:
                if (depth_ == 0) return false;
                row_ = remembered_[--depth_];
                return true;
            case DW_CFA_def_cfa:
                set_base(code.number());
                [[fallthrough]];
            case DW_CFA_def_cfa_offset:
                row_.rule.base_offset = code.offset(false);
                return true;
            case DW_CFA_def_cfa_sf:
                set_base(code.number());
                [[fallthrough]];
            case DW_CFA_def_cfa_offset_sf:
                row_.rule.base_offset = code.offset(true) * data_unit_;
                return true;
            case DW_CFA_def_cfa_register:
                set_base(code.number());
                return true;
            case DW_CFA_def_cfa_expression:
                set_base(code.block());
                return true;
            case DW_CFA_GNU_args_size:
                code.number();
                return true;
            case DW_CFA_GNU_window_save:  // on AArch64, the return address is signed
                return true;
            default:
                return execute_on_register(operation, code.number(), code);
        }
    }

    bool execute_on_register(uint8_t operation, uint64_t which, Cursor& code) {
        switch (operation) {
            case DW_CFA_offset_extended:
            case DW_CFA_offset_extended_sf:
                save(which, code.offset(operation == DW_CFA_offset_extended_sf) * data_unit_);
                return true;
            case DW_CFA_restore_extended:
                restore(which);
                return true;
            case DW_CFA_undefined:
            case DW_CFA_same_value:
                save(which, std::nullopt);
                return true;
            case DW_CFA_register:
                code.number();
                lose(which);
                return true;
            case DW_CFA_expression:
                save(which, code.block());
                return true;
            default:
                return false;
        }
    }

    uintptr_t location_;
    uintptr_t instruction_;
    uint64_t code_unit_ = 1;
    int64_t data_unit_ = 1;
    uint64_t return_register_ = 0;
    uint8_t address_encoding_ = DW_EH_PE_absptr;
    Row row_;
    UnwindRule initial_;
    std::array<Row, 4> remembered_;
    size_t depth_ = 0;
};

}  // namespace

std::optional<UnwindRule> unwind_rule_at(uintptr_t instruction) {
    TableBases bases{};
    const uint8_t* description = find_frame_description(reinterpret_cast<void*>(instruction), &bases);
    if (description == nullptr) return std::nullopt;
    return Interpreter(reinterpret_cast<uintptr_t>(bases.function), instruction).run(description);
}

}  // namespace fencepost::platform
