package dev.cannonade.core.settings;

import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;

/// Looks a setting up as the property `cannonade.some-name`, then as the variable `CANNONADE_SOME_NAME`.
public final class Settings {
    private Settings() {}

    /// The setting's text, unless it is unset or blank.
    public static Optional<String> get(String name) {
        return Optional.ofNullable(System.getProperty("cannonade." + name))
                .or(() -> Optional.ofNullable(System.getenv(variable(name))))
                .map(String::strip)
                .filter(text -> !text.isEmpty());
    }

    /// The setting's value. If the parser refuses it, the error names the setting.
    public static <T> Optional<T> get(String name, Function<String, T> parser) {
        try {
            return get(name).map(parser);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "the setting %s (or cannonade.%s) is wrong: %s".formatted(variable(name), name, e.getMessage()), e);
        }
    }

    /// The environment variable of a setting.
    public static String variable(String name) {
        return "CANNONADE_" + name.toUpperCase(Locale.ROOT).replace('-', '_');
    }

    /// The folder for compiled kernels and unpacked native libraries. It need not exist.
    public static Path cacheDirectory() {
        return get("cache").map(Path::of).orElseGet(() -> {
            String xdg = System.getenv("XDG_CACHE_HOME");
            Path base =
                    xdg == null || xdg.isBlank() ? Path.of(System.getProperty("user.home"), ".cache") : Path.of(xdg);
            return base.resolve("cannonade");
        });
    }
}
