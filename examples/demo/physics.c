#include "physics.h"

#include "heap.h"
#include "jobs.h"

#include <stdlib.h>
#include <string.h>
#include <tracekit/tracekit.h>

/* The box is centred on the origin. A cell is one unit wide, which no sphere is. */
enum { BOX_CELLS = 24, CELL_COUNT = BOX_CELLS * BOX_CELLS * BOX_CELLS, SUBSTEPS = 2 };
static const float half_box = BOX_CELLS / 2.0f, seconds_a_substep = 1.0f / 60 / SUBSTEPS;
static const float stiffness = 400;

static struct vector random_vector(unsigned short seed[3], float reach) {
    float parts[3];
    for (int i = 0; i < 3; i++)
        parts[i] = (float)(erand48(seed) * 2 - 1) * reach;
    return (struct vector){parts[0], parts[1], parts[2]};
}

void physics_create(struct world *world, size_t count) {
    TRACEKIT_FUNCTION();
    *world = (struct world){.bodies = heap_allocate(count, sizeof *world->bodies),
                            .count = count,
                            .forces = heap_allocate(count, sizeof *world->forces),
                            .first_in_cell = heap_allocate(CELL_COUNT, sizeof(int32_t)),
                            .next_in_cell = heap_allocate(count, sizeof(int32_t))};
    unsigned short seed[3] = {1, 2, 3};
    for (struct body *body = world->bodies; body < world->bodies + count; body++) {
        body->position = random_vector(seed, half_box);
        body->velocity = random_vector(seed, 3);
        body->radius = 0.25f + 0.24f * (float)erand48(seed);
        body->color = ((uint32_t)nrand48(seed) & 0xffffff) | 0x404040;
    }
}

static int cell_along(float coordinate) {
    int cell = (int)(coordinate + half_box);
    return cell < 0 ? 0 : cell >= BOX_CELLS ? BOX_CELLS - 1 : cell;
}

static int cell_index(int x, int y, int z) {
    return (z * BOX_CELLS + y) * BOX_CELLS + x;
}

static void fill_grid(struct world *world) {
    TRACEKIT_SCOPE_IN("physics", "broad phase", 0);
    memset(world->first_in_cell, -1, CELL_COUNT * sizeof *world->first_in_cell);
    for (size_t i = 0; i < world->count; i++) {
        struct vector at = world->bodies[i].position;
        int cell = cell_index(cell_along(at.x), cell_along(at.y), cell_along(at.z));
        world->next_in_cell[i] = world->first_in_cell[cell];
        world->first_in_cell[cell] = (int32_t)i;
    }
}

/* Spheres that overlap push each other apart like springs. */
static struct vector push_from_cell(const struct world *world, const struct body *body, int cell) {
    struct vector force = {0, 0, 0};
    for (int32_t i = world->first_in_cell[cell]; i >= 0; i = world->next_in_cell[i]) {
        struct vector apart = vector_subtract(body->position, world->bodies[i].position);
        float reach = body->radius + world->bodies[i].radius, squared = vector_dot(apart, apart);
        if (squared > 0 && squared < reach * reach)
            force =
                vector_add(force, vector_scale(apart, stiffness * (reach / sqrtf(squared) - 1)));
    }
    return force;
}

static struct vector contact_force(const struct world *world, const struct body *body) {
    struct vector force = {0, 0, 0}, at = body->position;
    for (int z = cell_along(at.z - 1); z <= cell_along(at.z + 1); z++)
        for (int y = cell_along(at.y - 1); y <= cell_along(at.y + 1); y++)
            for (int x = cell_along(at.x - 1); x <= cell_along(at.x + 1); x++)
                force = vector_add(force, push_from_cell(world, body, cell_index(x, y, z)));
    return force;
}

static void find_contacts(void *context, size_t first, size_t end) {
    TRACEKIT_SCOPE_IN("physics", "contacts", 0);
    struct world *world = context;
    for (size_t i = first; i < end; i++)
        world->forces[i] = contact_force(world, &world->bodies[i]);
}

static void bounce(float position, float *velocity) {
    if (fabsf(position) > half_box)
        *velocity = -copysignf(*velocity, position);
}

static void integrate(struct world *world) {
    TRACEKIT_SCOPE_IN("physics", "integrate", 0);
    double energy = 0;
    for (size_t i = 0; i < world->count; i++) {
        struct body *body = &world->bodies[i];
        body->velocity =
            vector_add(body->velocity, vector_scale(world->forces[i], seconds_a_substep));
        body->position =
            vector_add(body->position, vector_scale(body->velocity, seconds_a_substep));
        bounce(body->position.x, &body->velocity.x);
        bounce(body->position.y, &body->velocity.y);
        bounce(body->position.z, &body->velocity.z);
        energy += vector_dot(body->velocity, body->velocity) / 2;
    }
    TRACEKIT_COUNTER("kinetic energy", energy);
}

void physics_step(struct world *world) {
    TRACEKIT_SCOPE_IN("physics", "physics", 0x4e9a06);
    for (int substep = 0; substep < SUBSTEPS; substep++) {
        fill_grid(world);
        jobs_run("contacts", find_contacts, world, world->count, 512);
        integrate(world);
    }
}

void physics_destroy(struct world *world) {
    heap_free(world->bodies);
    heap_free(world->forces);
    heap_free(world->first_in_cell);
    heap_free(world->next_in_cell);
}
