#include "sampler/stacks/fallback.h"

#include "sampler/stacks/modules.h"

static int find_procedure(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
                          int need_unwind_info, void *argument) {
    const struct tk_module *module = tk_module_at(ip);
    if (!module || !module->unwind.count)
        return -UNW_EINVAL; /* "no information" would make libunwind guess */
    const struct tk_unwind_info *unwind = &module->unwind;
    unw_dyn_info_t table = {.start_ip = module->code.start,
                            .end_ip = module->code.end,
                            .format = UNW_INFO_FORMAT_REMOTE_TABLE,
                            .u.rti = {.segbase = unwind->header,
                                      .table_len = unwind->count,
                                      .table_data = unwind->header + TK_UNWIND_TABLE_OFFSET}};
    int result =
        tk_libraries.dwarf_search_unwind_table(space, ip, &table, info, need_unwind_info, argument);
    return result == -UNW_ENOINFO ? -UNW_EINVAL : result;
}

static void put_unwind_info(unw_addr_space_t space, unw_proc_info_t *info, void *argument) {
    (void)space, (void)info, (void)argument;
}

static int get_dynamic_list(unw_addr_space_t space, unw_word_t *list, void *argument) {
    (void)space, (void)list, (void)argument;
    return -UNW_ENOINFO;
}

static bool read_unwind_info(uint64_t address, unw_word_t *value) {
    const struct tk_code_map *map = tk_shared_code.map;
    static size_t last;
    for (size_t tried = 0; map && tried < map->count; tried++, last++) {
        const struct tk_unwind_info *info =
            &((const struct tk_module *)map->loaded[last % map->count])->unwind;
        if (address - info->address < info->size) {
            *value = *(const tk_word *)(info->bytes + (address - info->address));
            return true;
        }
    }
    return false;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *argument) {
    (void)space;
    struct tk_fallback *fallback = argument;
    /* The last is for code, and for the pointers to personality routines. */
    bool found = !write && (read_unwind_info(address, value) ||
                            tk_view_read(&fallback->walk->stack, address, value) ||
                            tk_peek(value, address, sizeof *value) == sizeof *value);
    return found ? 0 : -UNW_EINVAL;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int write, void *argument) {
    (void)space;
    const struct tk_fallback *fallback = argument;
    if (write || number < 0 || number >= TK_REGISTER_COUNT)
        return -UNW_EBADREG;
    *value = fallback->registers.values[number];
    return 0;
}

static bool read_position(struct tk_fallback *fallback, struct tk_position *at) {
    *at = (struct tk_position){0};
    bool found = tk_libraries.get_reg(&fallback->cursor, UNW_REG_IP, &at->pc) == 0 &&
                 tk_libraries.get_reg(&fallback->cursor, UNW_REG_SP, &at->sp) == 0;
    at->fp_unknown = tk_libraries.get_reg(&fallback->cursor, TK_REGISTER_FP, &at->fp) != 0;
    at->pc = tk_plain_address(at->pc);
    return found;
}

/* Brings libunwind to the walk's position: by its own steps if it can, else with fewer registers.
 */
static bool catch_up(struct tk_fallback *fallback) {
    const struct tk_position *target = &fallback->walk->at;
    struct tk_position at;
    for (int i = 0; i < TK_MAX_STACK_FRAMES && read_position(fallback, &at); i++) {
        if (at.sp == target->sp && at.pc == target->pc)
            return true;
        if (tk_libraries.step(&fallback->cursor) <= 0)
            break;
    }
    fallback->registers = (struct tk_registers){0};
    uint64_t *values = fallback->registers.values;
    values[TK_REGISTER_RETURN] = target->link;
    values[TK_REGISTER_PC] = tk_position_address(target);
    values[TK_REGISTER_SP] = target->sp;
    values[TK_REGISTER_FP] = target->fp;
    return tk_libraries.init_remote(&fallback->cursor, fallback->space, fallback) == 0;
}

/* Each walk has an address space of its own, so nothing cached outlives a module. */
static bool begin(struct tk_fallback *fallback) {
    unw_accessors_t accessors = {.find_proc_info = find_procedure,
                                 .put_unwind_info = put_unwind_info,
                                 .get_dyn_info_list_addr = get_dynamic_list,
                                 .access_mem = access_memory,
                                 .access_reg = access_register};
    fallback->space =
        tk_libraries.has_libunwind ? tk_libraries.create_addr_space(&accessors, 0) : NULL;
    if (fallback->space && tk_libraries.init_remote(&fallback->cursor, fallback->space, fallback))
        tk_fallback_end(fallback);
    return fallback->space;
}

enum tk_step tk_fallback_step(struct tk_fallback *fallback) {
    if ((!fallback->space && !begin(fallback)) || !catch_up(fallback))
        return TK_STEP_CUT;
    int result = tk_libraries.step(&fallback->cursor);
    struct tk_position caller;
    if (result <= 0 || !read_position(fallback, &caller))
        return result ? TK_STEP_CUT : TK_STEP_END;
    if (caller.sp == fallback->walk->at.sp && caller.pc == fallback->walk->at.pc)
        return TK_STEP_CUT;
    fallback->walk->at = caller;
    return TK_STEP_MORE;
}

void tk_fallback_end(struct tk_fallback *fallback) {
    if (fallback->space)
        tk_libraries.destroy_addr_space(fallback->space);
    fallback->space = NULL;
}
