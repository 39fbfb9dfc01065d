#include "sampler/handler/code.h"

#include "sampler/handler/memory.h"

struct tk_shared_code tk_shared_code;

struct tk_code *tk_code_at(const struct tk_code_map *map, uint64_t address) {
    if (!map || !map->count)
        return NULL;
    struct tk_code *const *first = map->loaded;
    for (size_t count = map->count; count > 1; count -= count / 2)
        first += first[count / 2]->start <= address ? count / 2 : 0;
    return address >= (*first)->start && address < (*first)->end ? *first : NULL;
}

bool tk_stamp_holds(const struct tk_stamp *stamp) {
    uint64_t copy[2];
    const tk_word *words = copy;
    struct tk_found_object object;
    if (tk_shared_code.find_object &&
        stamp->address - stamp->image < TK_SMALLEST_PAGE - sizeof copy) {
        if (tk_shared_code.find_object(stamp->image, &object) || object.image != stamp->image)
            return false;
        words = (const tk_word *)stamp->address;
    } else if (tk_peek(copy, stamp->address, sizeof copy) != sizeof copy) {
        return false;
    }
    return words[0] == stamp->words[0] && words[1] == stamp->words[1];
}

uint64_t tk_header_hash(uint64_t image) {
    uint64_t hash = image, words[32];
    for (unsigned piece = 0; piece < 4; piece++) {
        size_t count = tk_peek(words, image + piece * sizeof words, sizeof words) / sizeof *words;
        for (size_t i = 0; i < count; i++)
            hash = ((hash << 29 | hash >> 35) ^ words[i]) * 0x9e3779b97f4a7c15u;
    }
    return hash | 1;
}

static bool was_there(const struct tk_code *code, const struct tk_moment *moment) {
    if (!code->may_unload)
        return true;
    if (!moment)
        return tk_stamp_holds(&code->stamp);
    return moment->time >= code->since || moment->header_hash == code->header_hash;
}

static enum tk_lookup look_up(uint64_t address, const struct tk_moment *moment,
                              struct tk_place *place) {
    const struct tk_code *code =
        tk_code_at(__atomic_load_n(&tk_shared_code.map, __ATOMIC_SEQ_CST), address);
    if (!code || !was_there(code, moment))
        return TK_CODE_NO_MODULE;
    uint64_t offset = address - code->start;
    /* Acquire: pairs with the store that follows the building of the block. */
    const struct tk_rule_block *block =
        __atomic_load_n(&code->blocks[offset >> TK_BLOCK_BITS], __ATOMIC_ACQUIRE);
    if (!block)
        return TK_CODE_NO_RULES_YET;
    offset &= (1u << TK_BLOCK_BITS) - 1;
    const struct tk_rule *rule = block->rules;
    for (uint32_t count = block->count; count > 1; count -= count / 2)
        rule += rule[count / 2].start <= offset ? count / 2 : 0;
    *place = (struct tk_place){address + code->frame_shift, *rule, code->may_unload, code->stamp};
    if (rule->start != offset)
        place->rule.flags &= ~TK_RULE_BEGINS_FUNCTION;
    return TK_CODE_FOUND;
}

enum tk_lookup tk_look_up(uint64_t address, const struct tk_moment *moment, uint32_t *reading,
                          struct tk_place *place) {
    /* Sequentially consistent: the worker replaces the map, then waits for this to be clear. */
    __atomic_store_n(reading, 1, __ATOMIC_SEQ_CST);
    enum tk_lookup result = look_up(address, moment, place);
    __atomic_store_n(reading, 0, __ATOMIC_RELEASE);
    return result;
}
