#include "symbols/walker.h"

#include "symbols/sections.h"

enum { MAX_CODE = 1 << 20, MAX_ATTRIBUTES = 1024 };

enum ending { NOTHING, LAST, LEB128, STRING, BLOCK, BLOCK1, BLOCK2, BLOCK4, UNKNOWN };

static struct tk_entry_step step_over(unsigned form, uint8_t address_size, uint8_t offset_size) {
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return (struct tk_entry_step){0, NOTHING};
    case DW_FORM_data1:
    case DW_FORM_ref1:
    case DW_FORM_flag:
    case DW_FORM_strx1:
    case DW_FORM_addrx1:
        return (struct tk_entry_step){1, NOTHING};
    case DW_FORM_data2:
    case DW_FORM_ref2:
    case DW_FORM_strx2:
    case DW_FORM_addrx2:
        return (struct tk_entry_step){2, NOTHING};
    case DW_FORM_strx3:
    case DW_FORM_addrx3:
        return (struct tk_entry_step){3, NOTHING};
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
    case DW_FORM_strx4:
    case DW_FORM_addrx4:
        return (struct tk_entry_step){4, NOTHING};
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sig8:
    case DW_FORM_ref_sup8:
        return (struct tk_entry_step){8, NOTHING};
    case DW_FORM_data16:
        return (struct tk_entry_step){16, NOTHING};
    case DW_FORM_addr:
        return (struct tk_entry_step){address_size, NOTHING};
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_sec_offset:
    case DW_FORM_ref_addr:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
        return (struct tk_entry_step){offset_size, NOTHING};
    case DW_FORM_sdata:
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
        return (struct tk_entry_step){0, LEB128};
    case DW_FORM_string:
        return (struct tk_entry_step){0, STRING};
    case DW_FORM_block:
    case DW_FORM_exprloc:
        return (struct tk_entry_step){0, BLOCK};
    case DW_FORM_block1:
        return (struct tk_entry_step){0, BLOCK1};
    case DW_FORM_block2:
        return (struct tk_entry_step){0, BLOCK2};
    case DW_FORM_block4:
        return (struct tk_entry_step){0, BLOCK4};
    default:
        return (struct tk_entry_step){0, UNKNOWN};
    }
}

static bool learn_shape(struct tk_walker *walker, Dwarf_Die entry, uint64_t code) {
    Dwarf_Half version;
    uint8_t address_size, offset_size;
    int tag = tk_dw.dwarf_tag(&entry); /* which also finds the abbreviation */
    if (tag <= 0 || code >= MAX_CODE || !tk_extend(&walker->shapes, code + 1) ||
        tk_dw.dwarf_cu_info(entry.cu, &version, NULL, NULL, NULL, NULL, &address_size,
                            &offset_size))
        return false;
    struct tk_entry_shape shape = {(uint32_t)walker->steps.count + 1, (uint16_t)tag,
                                   tk_dw.dwarf_haschildren(&entry) > 0, false};
    uint16_t bytes = 0;
    unsigned name, form;
    for (size_t i = 0; tk_dw.dwarf_getabbrevattr(entry.abbrev, i, &name, &form, NULL) == 0; i++) {
        shape.has_code |= name == DW_AT_low_pc || name == DW_AT_ranges;
        if (form == DW_FORM_ref_addr && version == 2)
            form = DW_FORM_addr;
        struct tk_entry_step step = step_over(form, address_size, offset_size);
        step.bytes += bytes;
        bytes = step.then == NOTHING ? step.bytes : 0;
        if (i == MAX_ATTRIBUTES || (step.then != NOTHING && !tk_push(&walker->steps, step)))
            return false;
    }
    if (!tk_push(&walker->steps, (struct tk_entry_step){bytes, LAST}))
        return false;
    walker->shapes.items[code] = shape;
    return true;
}

static void skip_attributes(struct tk_cursor *bytes, const struct tk_entry_step *step) {
    for (; tk_get_bytes(bytes, step->bytes), step->then != LAST; step++) {
        switch (step->then) {
        case LEB128:
            while (tk_get_byte(bytes) & 0x80)
                ;
            break;
        case STRING:
            tk_get_string(bytes);
            break;
        case BLOCK:
            tk_get_sized(bytes);
            break;
        case BLOCK1:
        case BLOCK2:
        case BLOCK4:
            tk_get_bytes(bytes, tk_get_fixed(bytes, (size_t)1 << (step->then - BLOCK1)));
            break;
        default:
            bytes->failed = true;
        }
    }
}

bool tk_walk_to_call(struct tk_walker *walker, struct tk_walk_place *place) {
    struct tk_cursor bytes = {place->next, walker->end, place->next >= walker->end};
    unsigned depth = place->next_depth;
    bool finished = place->finished;
    place->least_depth = depth;
    while (!finished && !bytes.failed) {
        Dwarf_Die entry = {.addr = (void *)bytes.at, .cu = walker->unit};
        uint64_t code = tk_get_varint(&bytes);
        if (!code) {
            finished = depth-- <= 1;
            place->least_depth = TK_MIN(place->least_depth, depth);
            continue;
        }
        if ((code >= walker->shapes.count || !walker->shapes.items[code].first_step) &&
            !learn_shape(walker, entry, code))
            return false;
        struct tk_entry_shape shape = walker->shapes.items[code];
        skip_attributes(&bytes, &walker->steps.items[shape.first_step - 1]);
        depth += shape.has_children;
        finished = !depth;
        if (shape.tag == DW_TAG_subprogram || shape.tag == DW_TAG_inlined_subroutine) {
            *place = (struct tk_walk_place){
                bytes.at,           depth, finished, entry, depth - shape.has_children,
                place->least_depth, shape};
            return !bytes.failed;
        }
    }
    return false;
}

void tk_walker_free(struct tk_walker *walker) {
    tk_array_free(&walker->shapes);
    tk_array_free(&walker->steps);
}
