/* A unit of ordinary C++, heavy in templates and inlining. The benchmark links many copies. */
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <regex>
#include <string>
#include <unordered_map>
#include <vector>

struct Entity {
    std::string name;
    std::vector<float> weights;
    std::function<void(Entity &)> update;
};

size_t simulate(std::vector<std::shared_ptr<Entity>> &entities, const std::string &pattern) {
    const std::regex wanted(pattern);
    std::unordered_map<std::string, std::map<int, Entity>> groups;
    std::stable_sort(entities.begin(), entities.end(),
                     [](const auto &a, const auto &b) { return a->weights < b->weights; });
    for (const auto &entity : entities) {
        entity->update(*entity);
        if (std::regex_search(entity->name, wanted))
            groups[entity->name][static_cast<int>(entity->weights.size())] = *entity;
    }
    return groups.size();
}
