package dev.cannonade.core.memory;

import java.util.ArrayDeque;

/// Closes what it is given, last first, so that a piece of work that fails half way leaks nothing.
public final class Scope implements AutoCloseable {
    private final ArrayDeque<AutoCloseable> owned = new ArrayDeque<>();

    /// Takes `resource` and returns it.
    public <T extends AutoCloseable> T own(T resource) {
        owned.push(resource);
        return resource;
    }

    /// Gives `resource` back to the caller, who closes it.
    public <T extends AutoCloseable> T release(T resource) {
        owned.removeFirstOccurrence(resource);
        return resource;
    }

    /// Hands everything to a new scope, and leaves this one empty.
    public Scope move() {
        Scope heir = new Scope();
        heir.owned.addAll(owned);
        owned.clear();
        return heir;
    }

    @Override
    public void close() {
        RuntimeException failure = null;
        while (!owned.isEmpty()) {
            try {
                owned.pop().close();
            } catch (Exception e) {
                if (failure == null) {
                    failure = e instanceof RuntimeException runtime ? runtime : new IllegalStateException(e);
                }
            }
        }
        if (failure != null) {
            throw failure;
        }
    }
}
