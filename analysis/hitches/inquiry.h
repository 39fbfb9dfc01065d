/* The inquiry into one slow frame: which paths took longer than in typical frames (suspects.c),
 * which of them held the frame up (blame.c), in what function (functions.c), and how to say so
 * (wording.c). Times here are nanoseconds as doubles, since they are differences and means. */
#ifndef TK_ANALYSIS_HITCHES_INQUIRY_H
#define TK_ANALYSIS_HITCHES_INQUIRY_H

#include "analysis/hitches/detect.h"
#include "analysis/hitches/evidence.h"
#include "analysis/labels.h"

/* Jobs move between workers, so all threads but the one that marks the frame are taken together.
 * Each GPU queue is a side of its own, from TK_SIDE_GPU. */
enum tk_side { TK_SIDE_MAIN, TK_SIDE_OTHERS, TK_SIDE_GPU };

/* A path on one side. */
struct tk_suspect {
    uint32_t side, path;
    struct tk_suspect *parent;
    struct tk_suspect
        *owner; /* itself, the ancestor that stands for it, or NULL if it is cleared */

    const struct tk_activity *lead; /* the thread on which it took longest, if it took any time */
    double self, calls;
    struct {
        float self, lead, calls;
    } typical_frames[TK_MAX_TYPICAL_FRAMES];
    unsigned at_marks; /* a bit for each typical frame in which it ran across a mark */

    /* The rest include what it stands for. */
    double typical_self, typical_calls;
    double own_delay, delay; /* its extra time, with threads that ran side by side counted once */
    double extra_signs[TK_SIGN_COUNT];
    double begin, end; /* of the bulk of its time */
    uint32_t thread;
    struct tk_lock_wait longest_lock;
    bool named_wait, familiar; /* the second: typical frames have it or a scope around it */

    double blame, taken; /* the second: how much of its delay has been blamed on it or passed on */
    bool questioned;
    const struct tk_suspect *waiter;
};

struct tk_inquiry {
    const struct tk_selection *selection;
    const struct tk_evidence *evidence;
    struct tk_labels *labels;
    size_t frame, typical_frames[TK_MAX_TYPICAL_FRAMES]; /* indexes into the evidence */
    size_t typical_count;
    double length, typical_length;

    TK_ARRAY(struct tk_suspect) paths;
    struct tk_map indexes;
    struct tk_map busy_threads; /* a bit for each typical frame in which the thread began a scope */
    TK_ARRAY(struct tk_suspect *) suspects; /* the paths that own themselves */
    double least_delay, paced;
};

bool tk_find_suspects(struct tk_inquiry *inquiry);
/* The path that an activity of one of the evidence's frames belongs to, or NULL. */
struct tk_suspect *tk_suspect_of(const struct tk_inquiry *inquiry, size_t frame,
                                 const struct tk_activity *activity);
tracekit_cause_kind tk_kind_of_suspect(const struct tk_inquiry *inquiry,
                                       const struct tk_suspect *suspect);
tracekit_cause_change tk_change_of_suspect(const struct tk_suspect *suspect);
/* Whether it is known to have spent its extra time on a CPU, or ready for one. */
bool tk_suspect_was_running(const struct tk_suspect *suspect);
/* Whether typical frames keep to a beat, and this one lasted a whole number of them. */
bool tk_frame_missed_refresh(const struct tk_inquiry *inquiry);

void tk_assign_blame(struct tk_inquiry *inquiry);

/* Fills in `function` and `callee`. */
bool tk_find_function(const struct tk_inquiry *inquiry, const struct tk_suspect *suspect,
                      tracekit_cause *cause);

/* Fills in the sentence and each cause's text. */
bool tk_word_hitch(tracekit_hitch *hitch, tracekit_cause *causes, bool compared,
                   struct tk_arena *arena);

#endif
