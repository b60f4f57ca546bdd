package dev.cannonade.core.settings;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/// Tells the user of a fallback that costs speed, once a process, through [System.Logger].
public final class Warnings {
    private static final Set<String> GIVEN = ConcurrentHashMap.newKeySet();

    private Warnings() {}

    /// Logs `message` unless a warning with this code has been logged.
    public static void once(String code, String message) {
        if (GIVEN.add(code)) {
            System.getLogger("dev.cannonade").log(System.Logger.Level.WARNING, () -> message + " [" + code + "]");
        }
    }
}
