package dev.cannonade.core.natives;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/// Waits for work on another thread.
public final class Futures {
    private Futures() {}

    /// The result, or the very exception that the work threw. An interrupt does not end the wait.
    public static <T extends @Nullable Object> T join(CompletableFuture<T> future) {
        try {
            return future.join();
        } catch (CompletionException e) {
            throw NativeLibrary.unchecked(Objects.requireNonNullElse(e.getCause(), e));
        }
    }
}
