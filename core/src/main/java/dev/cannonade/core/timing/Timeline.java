package dev.cannonade.core.timing;

import dev.cannonade.core.settings.Warnings;
import java.util.ArrayList;
import java.util.List;

/// When each step and transfer of one rank ran. It records nothing until it is started. Thread-safe.
public final class Timeline {
    /// Keeps a long job from filling the heap.
    private static final int MAX_SPANS = 1 << 20;

    private final List<Span> spans = new ArrayList<>();
    private volatile boolean recording;

    /// What works side by side on a rank.
    public enum Track {
        COMPUTE,
        TRANSFER
    }

    /// Some work, with its times from [System#nanoTime], and the bytes that it sent.
    public record Span(Track track, String name, long start, long end, long bytes) {}

    /// Records from now on.
    public void start() {
        recording = true;
    }

    /// Whether it has been started.
    public boolean isRecording() {
        return recording;
    }

    /// Notes work that began at `start` and has just ended.
    public void add(Track track, String name, long start, long bytes) {
        if (recording) {
            keep(new Span(track, name, start, System.nanoTime(), bytes));
        }
    }

    private synchronized void keep(Span span) {
        if (spans.size() < MAX_SPANS) {
            spans.add(span);
        } else {
            Warnings.once("trace-full", "the trace ends after " + MAX_SPANS + " spans of a rank; trace a shorter job");
        }
    }

    /// Ends the recording, and returns it.
    public synchronized List<Span> stop() {
        recording = false;
        return List.copyOf(spans);
    }
}
