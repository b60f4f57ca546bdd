package dev.cannonade.comm.channel;

/// A range of device memory that goes to, or comes from, another rank.
public record Message(int peer, long address, long bytes) {
    /// The part that starts `offset` bytes in, and is at most `limit` long.
    public Message part(long offset, long limit) {
        return new Message(peer, address + offset, Math.min(limit, bytes - offset));
    }
}
