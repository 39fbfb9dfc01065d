// The shapes of the server's answers (tools/viewer/*.c and tools/output/*.c), and of what the user
// has picked. Times are nanoseconds since recording started. Only the members in use are listed.

/** @typedef {{ begin: number, end: number }} Range */

/**
 * With a thread, it is one call: the one that was running there at that time and depth.
 * @typedef {{ kind: "scope", name: string, thread?: number, time?: number, depth?: number }} PickedScope
 */
/** @typedef {{ kind: "gpu", name: string, queue: number, time: number, depth: number }} PickedBreadcrumb */
/** @typedef {PickedScope | PickedBreadcrumb | { kind: "function", name: string } | { kind: "frame", frame: number }} Picked */

/** @typedef {{ id: number, tid: number, name: string }} Thread */

/**
 * @typedef {object} FrameSet
 * @property {string} name
 * @property {number} count
 * @property {number} first_frame
 * @property {number} last_frame
 * @property {number} typical_ns
 * @property {number} p99_ns
 * @property {number} max_ns
 * @property {{ frame: number, count: number, max: number }[]} dropped By a flight recorder.
 */

/**
 * @typedef {object} Info
 * @property {string} path
 * @property {number} state
 * @property {string} state_text
 * @property {number} pid
 * @property {number} start_unix_ms
 * @property {number} begin_ns
 * @property {number} end_ns
 * @property {number} file_bytes
 * @property {number} skipped_bytes
 * @property {Record<"scopes" | "fibers" | "samples" | "counters" | "messages" | "switches" | "memory" | "locks" | "flows" | "gpu", boolean>} has
 * @property {Thread[]} threads
 * @property {Record<string, number>} colors By the scope's name.
 * @property {Record<string, string | undefined>} properties
 * @property {string[]} limits
 * @property {{ begin_ns: number, end_ns: number }[]} gaps
 * @property {FrameSet[]} frame_sets
 */

/** @typedef {Record<"scopes" | "samples" | "lost_events" | "lost_samples" | "stall_ns" | "imbalances" | "damaged_sections", number>} Totals */
/** @typedef {{ name: string, thread: number, owner: string, suspended: boolean, depth: number, begin_ns: number }} OpenScope */

/** @typedef {{ number: number, begin_ns: number, end_ns: number }} Frame */
/** @typedef {{ frame: number, time_ns: number, count: number, mean: number, max: number }} SeriesPoint */
/** @typedef {{ scope: string, function: string, text: string, extra_ns: number, begin_ns: number, end_ns: number }} Cause */
/** @typedef {{ frame: number, begin_ns: number, duration_ns: number, typical_ns: number, sentence: string, causes: Cause[] }} Hitch */
/** @typedef {{ kind: string, name: string, depth: number, mean_ns: number, mean_calls: number | null }} FrameNode */

/**
 * @typedef {object} Label
 * @property {"scope" | "function" | "thread" | "other"} kind
 * @property {string} name
 * @property {string} [file]
 * @property {number} [line]
 * @property {string} [module]
 * @property {string} [address]
 * @property {boolean} [inlined]
 * @property {boolean} [guessed]
 * @property {boolean} [kernel]
 */

/**
 * The label is an index, or -1. The last two are there for merged spans.
 * @typedef {[begin: number, end: number, label: number, flags: number, count?: number, busy?: number]} Span
 */
/** @typedef {{ key: string, name: string, queue?: number, kind?: number, depth: number, rows: Span[][] }} Lane */
/** @typedef {{ labels: Label[], lanes: Lane[] }} Timeline */
/** @typedef {Record<"from_queue" | "to_queue" | "from_ns" | "to_ns" | "value" | "stall_ns", number>} FenceLink */
/** @typedef {[begin: number, end: number, cpu: number, ...byState: number[]]} StateSpan */
/** @typedef {{ begin_ns: number, end_ns: number, lock: string, scope: string, thread: number, holder: number, holder_scope: string, unfinished: boolean }} LockWait */
/** @typedef {{ name: string } & Record<`${"submit" | "begin" | "end"}_${"ns" | "thread"}`, number>} Flow */
/** @typedef {[time: number, last: number, min: number, max: number]} PlotPoint */
/** @typedef {{ name: string, bytes: boolean, points: PlotPoint[] }} Counter */
/** @typedef {{ time_ns: number, count: number, thread: number, text: string }} Message */

/** @typedef {{ file: string, line: number }} Place */
/** @typedef {Place & { name: string, open: boolean, attachments: (string | number)[] } & Record<"thread" | "depth" | `${"begin" | "end" | "running" | "self" | "suspended"}_ns`, number>} Call */
/** @typedef {Place & { begin_ns: number, end_ns: number, cpu_thread: number, cpu_ns: number, cpu_scope: string }} GpuSpan */

/**
 * It has either a path and a text, or a refusal.
 * @typedef {object} Source
 * @property {string} file
 * @property {number} samples
 * @property {{ line: number, self: number, total: number }[]} lines
 * @property {string} [path]
 * @property {string} [text]
 * @property {boolean} [newer]
 * @property {string} [refusal]
 */

/** @typedef {{ weight: number, count: number }} Cost */
/** @typedef {Label & Record<"depth" | "self" | "total" | "self_count" | "total_count", number>} TreeRow */
/** @typedef {{ unit: string, total: number, total_count: number, nodes: TreeRow[] }} Tree */

/** @typedef {Place & { name: string, count: number } & Record<`${"total" | "self" | "mean" | "min" | "p50" | "p99" | "max"}_ns`, number>} Timings */
/** @typedef {Timings & { histogram?: { low_ns: number, high_ns: number, count: number }[] }} ScopeRow */
/** @typedef {Timings & { longest_begin_ns: number }} Breadcrumb */

/**
 * @typedef {object} Queue
 * @property {string} name
 * @property {string} gpu_name
 * @property {number} busy_ns
 * @property {number} waiting_ns
 * @property {number} idle_ns
 * @property {{ count: number, p50_ns: number }} latency
 * @property {Breadcrumb[]} breadcrumbs
 * @property {{ waiting_for: string | null, total_ns: number }[]} stalls
 * @property {string[]} in_flight
 * @property {{ device_lost: boolean } | null} hang
 */

/** @typedef {{ address: string, size: number, pool: string, scope: string, thread: number, fate: string, begin_ns: number, lifetime_ns: number, stack: Label[] }} Allocation */
/** @typedef {{ name: string } & Record<`${"total" | "running" | "blocked" | "preempted" | "off_cpu"}_ns`, number | null>} TimeSplit */
/** @typedef {{ name: string } & Record<"acquisitions" | "waits" | `${"" | "max_"}${"wait" | "hold"}_ns`, number>} Lock */

/** @typedef {{ base_ns: number, new_ns: number }} Sides */
/** @typedef {Sides & { per_frame: boolean, paths: (Label & Sides & { id: number, parent: number })[] }} Difference */
/** @typedef {Sides & { verdict: string, subject: string, name: string, measure: string, change: number | null }} Change */

/**
 * @typedef {{
 *   profiles: number,
 *   info: Info,
 *   totals: Totals,
 *   "open-scopes": OpenScope[],
 *   frame: Frame | null,
 *   frames: Frame[],
 *   series: { step: number, points: SeriesPoint[] },
 *   hitches: { total: number, dropped: number, hitches: Hitch[] },
 *   explain: Hitch,
 *   hierarchy: { hierarchy: FrameNode[] },
 *   timeline: Timeline,
 *   "gpu-timeline": Timeline & { links: FenceLink[] },
 *   states: { exact: boolean, lanes: { thread: number, spans: StateSpan[] }[] },
 *   "lock-waits": LockWait[],
 *   flows: Flow[],
 *   counters: Counter[],
 *   "memory-curve": PlotPoint[],
 *   messages: { total: number, messages: Message[] },
 *   call: Call | null,
 *   find: Call | null,
 *   "gpu-span": GpuSpan | null,
 *   source: Source,
 *   tree: Tree,
 *   scopes: ScopeRow[],
 *   allocations: { matching: number, allocations: Allocation[] },
 *   gpu: { queues: Queue[], gpu_bound_frames: number, cpu_bound_frames: number, warnings: string[] },
 *   locks: { locks: Lock[], holders: { lock: string, thread: number | null, scope: string }[] },
 *   scheduling: { limit: string | null, threads: TimeSplit[] | null, scopes: TimeSplit[] | null },
 *   difference: Difference,
 *   compare: { changes: Change[] },
 * }} Answers
 */

export {};
