package dev.cannonade.core.device.cuda;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// The text of a CUDA translation unit.
///
/// @param name the file's name, for the compiler's messages
/// @param text the file
/// @param headers the files that it may include, by name
public record KernelSource(String name, String text, SortedMap<String, String> headers) {
    /// Reads the file `name` and its headers through `resources`, which is a class's `getResourceAsStream`. Only
    /// the owning module may open its resources, so it has to pass a lambda of its own.
    public static KernelSource read(Function<String, @Nullable InputStream> resources, String name, String... headers) {
        SortedMap<String, String> included = new TreeMap<>();
        for (String header : headers) {
            included.put(header, text(resources, header));
        }
        return new KernelSource(name, text(resources, name), included);
    }

    private static String text(Function<String, @Nullable InputStream> resources, String name) {
        try (InputStream in = Objects.requireNonNull(resources.apply(name), name)) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
