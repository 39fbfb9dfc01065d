/* Macros for locks, and for jobs that pass from thread to thread. The rules at the top of
 * tracekit.h apply. The wrappers for pthread and C++ mutexes lock and unlock in every build. */
#ifndef TRACEKIT_WAITS_H
#define TRACEKIT_WAITS_H

#include "memory.h"

/* For any kind of lock, known by its address; several threads may hold one at once. WAIT records a
 * stack, so try the lock first, and use WAIT only if that fails:
 *
 *     if (!try_lock(lock)) {
 *         TRACEKIT_LOCK_WAIT("assets", lock);
 *         take_lock(lock);
 *     }
 *     TRACEKIT_LOCK_ACQUIRED("assets", lock);
 *     ...
 *     TRACEKIT_LOCK_RELEASE(lock);
 *     unlock(lock);
 *
 * GAVE_UP ends a wait that timed out. */
#define TRACEKIT_LOCK_WAIT(name, lock) TRACEKIT_AT_SITE_(tracekit_lock_wait, name, lock)
#define TRACEKIT_LOCK_ACQUIRED(name, lock) TRACEKIT_AT_SITE_(tracekit_lock_acquired, name, lock)
#define TRACEKIT_LOCK_RELEASE(lock) TRACEKIT_ON_WORD_(tracekit_lock_release, lock)
#define TRACEKIT_LOCK_GAVE_UP(lock) TRACEKIT_ON_WORD_(tracekit_lock_gave_up, lock)

/* A flow links a job's submission to its run. `id` is a pointer or an integer other than 0. It may
 * be used again, and a batch may be submitted once and run in several parts. Put SUBMIT before the
 * job is queued, and BEGIN and END around its run, with END before the job is reported as done. */
#define TRACEKIT_FLOW_SUBMIT(name, id) TRACEKIT_AT_SITE_(tracekit_flow_submit, name, id)
#define TRACEKIT_FLOW_BEGIN(id) TRACEKIT_ON_WORD_(tracekit_flow_begin, id)
#define TRACEKIT_FLOW_END(id) TRACEKIT_ON_WORD_(tracekit_flow_end, id)

/* Around a wait for the jobs that have this id, or with 0 for any jobs. The critical path goes from
 * here to the job that ended last. */
#define TRACEKIT_FLOW_WAIT_BEGIN(id) TRACEKIT_ON_WORD_(tracekit_flow_wait_begin, id)
#define TRACEKIT_FLOW_WAIT_END(id) TRACEKIT_ON_WORD_(tracekit_flow_wait_end, id)

#define TRACEKIT_AT_SITE_(function, name, word) \
    TRACEKIT_USING_(word, TRACEKIT_WITH_SITE_(name, function(tracekit_id_, TRACEKIT_WORD_(word))))
#define TRACEKIT_ON_WORD_(function, word) \
    TRACEKIT_USING_(word, TRACEKIT_IF_RECORDING_(function(TRACEKIT_WORD_(word))))

#if TRACEKIT_ENABLED

/* What the macros call. */
TRACEKIT_API void tracekit_lock_wait(uint32_t site, uint64_t lock);
TRACEKIT_API void tracekit_lock_acquired(uint32_t site, uint64_t lock);
TRACEKIT_API void tracekit_lock_release(uint64_t lock);
TRACEKIT_API void tracekit_lock_gave_up(uint64_t lock);
TRACEKIT_API void tracekit_flow_submit(uint32_t site, uint64_t id);
TRACEKIT_API void tracekit_flow_begin(uint64_t id);
TRACEKIT_API void tracekit_flow_end(uint64_t id);
TRACEKIT_API void tracekit_flow_wait_begin(uint64_t id);
TRACEKIT_API void tracekit_flow_wait_end(uint64_t id);

/* Each is the pthread function of the same name, and has its result. Include <pthread.h>. */
#define TRACEKIT_MUTEX_LOCK(name, mutex) \
    TRACEKIT_TAKE_(pthread_mutex_t, pthread_mutex_trylock, pthread_mutex_lock, name, mutex)
#define TRACEKIT_MUTEX_TRYLOCK(name, mutex)           \
    TRACEKIT_THEN_HELD_(pthread_mutex_t, name, mutex, \
                        tracekit_result_ = pthread_mutex_trylock(tracekit_lock_))
#define TRACEKIT_MUTEX_UNLOCK(mutex) TRACEKIT_GIVE_(pthread_mutex_t, pthread_mutex_unlock, mutex)
#define TRACEKIT_RWLOCK_RDLOCK(name, lock) \
    TRACEKIT_TAKE_(pthread_rwlock_t, pthread_rwlock_tryrdlock, pthread_rwlock_rdlock, name, lock)
#define TRACEKIT_RWLOCK_WRLOCK(name, lock) \
    TRACEKIT_TAKE_(pthread_rwlock_t, pthread_rwlock_trywrlock, pthread_rwlock_wrlock, name, lock)
#define TRACEKIT_RWLOCK_UNLOCK(lock) TRACEKIT_GIVE_(pthread_rwlock_t, pthread_rwlock_unlock, lock)
/* `name` is the mutex's, which does not count as held during the wait. */
#define TRACEKIT_COND_WAIT(name, condition, mutex)                                           \
    TRACEKIT_THEN_HELD_(pthread_mutex_t, name, mutex, TRACEKIT_LOCK_RELEASE(tracekit_lock_); \
                        tracekit_result_ = pthread_cond_wait(condition, tracekit_lock_))
#define TRACEKIT_COND_TIMEDWAIT(name, condition, mutex, deadline)                            \
    TRACEKIT_THEN_HELD_(pthread_mutex_t, name, mutex, TRACEKIT_LOCK_RELEASE(tracekit_lock_); \
                        tracekit_result_ =                                                   \
                            pthread_cond_timedwait(condition, tracekit_lock_, deadline))

/* Linux's numbers, so that this header needs no <errno.h>. After the last two the lock is held. */
enum { TRACEKIT_EBUSY_ = 16, TRACEKIT_ETIMEDOUT_ = 110, TRACEKIT_EOWNERDEAD_ = 130 };

TRACEKIT_INLINE_ int tracekit_is_held_(int result) {
    return !result || result == TRACEKIT_ETIMEDOUT_ || result == TRACEKIT_EOWNERDEAD_;
}

/* Runs statements that set `tracekit_result_`. `tracekit_id_` is 0 if nothing is being recorded. */
#define TRACEKIT_THEN_HELD_(type, name, lock, ...)                                     \
    (__extension__({                                                                   \
        __typeof__(type) *const tracekit_lock_ = (lock);                               \
        uint32_t tracekit_site_id_ = 0;                                                \
        int tracekit_result_;                                                          \
        TRACEKIT_WITH_SITE_(name, tracekit_site_id_ = tracekit_id_);                   \
        __VA_ARGS__;                                                                   \
        if (tracekit_site_id_ && tracekit_is_held_(tracekit_result_))                  \
            tracekit_lock_acquired(tracekit_site_id_, TRACEKIT_WORD_(tracekit_lock_)); \
        tracekit_result_;                                                              \
    }))

#define TRACEKIT_TAKE_(type, attempt, take, name, lock)                                        \
    TRACEKIT_THEN_HELD_(                                                                       \
        type, name, lock,                                                                      \
        tracekit_result_ = tracekit_site_id_ ? attempt(tracekit_lock_) : take(tracekit_lock_); \
        if (tracekit_site_id_ && tracekit_result_ == TRACEKIT_EBUSY_) {                        \
            tracekit_lock_wait(tracekit_site_id_, TRACEKIT_WORD_(tracekit_lock_));             \
            tracekit_result_ = take(tracekit_lock_);                                           \
            if (!tracekit_is_held_(tracekit_result_))                                          \
                tracekit_lock_gave_up(TRACEKIT_WORD_(tracekit_lock_));                         \
        })

#define TRACEKIT_GIVE_(type, give, lock)                 \
    (__extension__({                                     \
        __typeof__(type) *const tracekit_lock_ = (lock); \
        TRACEKIT_LOCK_RELEASE(tracekit_lock_);           \
        give(tracekit_lock_);                            \
    }))

#else

#define TRACEKIT_MUTEX_LOCK(name, mutex) (TRACEKIT_UNUSED_(name), pthread_mutex_lock(mutex))
#define TRACEKIT_MUTEX_TRYLOCK(name, mutex) (TRACEKIT_UNUSED_(name), pthread_mutex_trylock(mutex))
#define TRACEKIT_MUTEX_UNLOCK(mutex) pthread_mutex_unlock(mutex)
#define TRACEKIT_RWLOCK_RDLOCK(name, lock) (TRACEKIT_UNUSED_(name), pthread_rwlock_rdlock(lock))
#define TRACEKIT_RWLOCK_WRLOCK(name, lock) (TRACEKIT_UNUSED_(name), pthread_rwlock_wrlock(lock))
#define TRACEKIT_RWLOCK_UNLOCK(lock) pthread_rwlock_unlock(lock)
#define TRACEKIT_COND_WAIT(name, condition, mutex) \
    (TRACEKIT_UNUSED_(name), pthread_cond_wait(condition, mutex))
#define TRACEKIT_COND_TIMEDWAIT(name, condition, mutex, deadline) \
    (TRACEKIT_UNUSED_(name), pthread_cond_timedwait(condition, mutex, deadline))

#endif

#ifdef __cplusplus
extern "C++" {

/* Wraps std::mutex, or any of its relatives, for use with std::lock_guard, std::unique_lock,
 * std::shared_lock and std::condition_variable_any. The name must outlive it:
 *
 *     tracekit_lockable<std::mutex> assets{"assets"};
 */
template <class Mutex> class tracekit_lockable {
  public:
    constexpr explicit tracekit_lockable(const char *name = "mutex")
        : mutex_(), name_(name), slot_(0) {
    }
    tracekit_lockable(const tracekit_lockable &) = delete;
    tracekit_lockable &operator=(const tracekit_lockable &) = delete;

    void lock() {
        take([&] { return mutex_.try_lock(); }, [&] { return mutex_.lock(), true; });
    }
    bool try_lock() {
        return held(site(), mutex_.try_lock());
    }
    template <class Duration> bool try_lock_for(const Duration &limit) {
        return take([&] { return mutex_.try_lock(); }, [&] { return mutex_.try_lock_for(limit); });
    }
    template <class Time> bool try_lock_until(const Time &limit) {
        return take([&] { return mutex_.try_lock(); },
                    [&] { return mutex_.try_lock_until(limit); });
    }
    void unlock() {
        TRACEKIT_LOCK_RELEASE(this);
        mutex_.unlock();
    }

    void lock_shared() {
        take([&] { return mutex_.try_lock_shared(); }, [&] { return mutex_.lock_shared(), true; });
    }
    bool try_lock_shared() {
        return held(site(), mutex_.try_lock_shared());
    }
    template <class Duration> bool try_lock_shared_for(const Duration &limit) {
        return take([&] { return mutex_.try_lock_shared(); },
                    [&] { return mutex_.try_lock_shared_for(limit); });
    }
    template <class Time> bool try_lock_shared_until(const Time &limit) {
        return take([&] { return mutex_.try_lock_shared(); },
                    [&] { return mutex_.try_lock_shared_until(limit); });
    }
    void unlock_shared() {
        TRACEKIT_LOCK_RELEASE(this);
        mutex_.unlock_shared();
    }

  private:
#if TRACEKIT_ENABLED
    /* 0 while nothing is being recorded. Each lock has its own slot, so its name is looked up once.
     */
    uint32_t site() {
        const uint64_t gate = tracekit_gate_();
        return gate & 2 ? tracekit_open_id_(
                              gate, tracekit_site_(gate, &slot_, 1, name_, "", "", 0, "", 0))
                        : 0;
    }
    bool held(uint32_t id, bool taken) {
        if (id && taken)
            tracekit_lock_acquired(id, TRACEKIT_WORD_(this));
        return taken;
    }
    template <class Attempt, class Wait> bool take(Attempt attempt, Wait wait) {
        const uint32_t id = site();
        if (!id)
            return wait();
        if (attempt())
            return held(id, true);
        tracekit_lock_wait(id, TRACEKIT_WORD_(this));
        const bool taken = wait();
        if (!taken)
            tracekit_lock_gave_up(TRACEKIT_WORD_(this));
        return held(id, taken);
    }
#else
    uint32_t site() {
        return name_ && slot_;
    }
    static bool held(uint32_t, bool taken) {
        return taken;
    }
    template <class Attempt, class Wait> static bool take(Attempt, Wait wait) {
        return wait();
    }
#endif

    Mutex mutex_;
    const char *name_;
    uint64_t slot_;
};
}
#endif
#endif
