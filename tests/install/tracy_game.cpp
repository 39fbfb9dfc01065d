// The same program as tracy_game.c, as it would be written for Tracy's C++ API.
#include <tracy/Tracy.hpp>

#include <mutex>

static TracyLockable(std::mutex, assets);

static void load() {
    ZoneScopedNC("load", tracy::Color::DarkOrange3);
    ZoneText("level one", 5);
    std::lock_guard<LockableBase(std::mutex)> hold(assets);
    LockMark(assets);
    TracyAllocNS(&assets, 100, 8, "pool");
    TracyAlloc(&assets, 28);
    TracyFree(&assets);
}

static void simulate(int frame) {
    ZoneScoped;
    if (frame % 2) {
        ZoneScopedN("odd");
        ZoneValue(frame);
        ZoneNameF("frame %d", frame);
    }
    ZoneNamedN(never, "never", frame < 0);
    ZoneTextV(never, "unseen", 6);
}

int main() {
    tracy::SetThreadName("game");
    load();
    TracyFiberEnter("job");
    TracyFiberLeave;
    TracyLogString(tracy::MessageSeverity::Info, 0, 0, "loaded");
    TracyPlotConfig("frame", tracy::PlotFormatType::Number, false, true, 0);
    for (int frame = 0; frame < 10; frame++) {
        simulate(frame);
        TracyPlot("frame", int64_t{frame});
        FrameMark;
    }
}
