package dev.cannonade.comm.channel.choice;

import dev.cannonade.comm.Reduction;
import dev.cannonade.comm.Transport;
import dev.cannonade.comm.channel.Carrier;
import dev.cannonade.comm.channel.Channel;
import dev.cannonade.comm.collective.Group;
import dev.cannonade.comm.collective.Operation;
import dev.cannonade.comm.placement.JobPlacement;
import dev.cannonade.core.CommunicationException;
import dev.cannonade.core.DeviceKind;
import dev.cannonade.core.device.Device;
import dev.cannonade.core.settings.Spelling;
import dev.cannonade.core.settings.Warnings;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.LongConsumer;

/// The transport of one context, and the reason for it.
///
/// Under `auto` a GPU context starts on a transport that costs nothing to open. At the first large transfer it
/// times all that every rank supports, and keeps the fastest.
public final class TransportChoice {
    /// Below this, opening NCCL or NVSHMEM would cost more than they could save.
    private static final long LARGE_BYTES = 4L << 20;

    private static final long TRIAL_BYTES = 32L << 20;
    private static final int TRIALS = 3;

    private final Transports transports;
    private final Device device;
    private final Channel channel;
    private boolean settled;
    private String reason;

    /// Opens the channel, into the operation's scope. Collective.
    public TransportChoice(
            Operation operation,
            Group group,
            Device device,
            JobPlacement jobPlacement,
            Transport wanted,
            LongConsumer bytesSent) {
        this.device = device;
        transports = new Transports(group, device, jobPlacement);
        boolean onGpus = device.kind() == DeviceKind.GPU;
        Optional<String> plain =
                wanted == Transport.AUTO ? plainReason(onGpus, jobPlacement) : Optional.of("it was asked for");
        settled = plain.isPresent();
        reason = plain.orElse("no large transfer has been made yet");
        Carrier carrier = wanted != Transport.AUTO
                ? transports.force(operation, wanted)
                : transports.open(
                        operation, onGpus && jobPlacement.processes() == 1 ? Transport.DIRECT : Transport.HOST);
        channel = operation
                .scope()
                .own(new Channel(device, group.rank(), operation.scope().release(carrier), bytesSent));
    }

    /// Why there is nothing to time, if so.
    private static Optional<String> plainReason(boolean onGpus, JobPlacement jobPlacement) {
        int ranks = jobPlacement.allResources().size();
        if (!onGpus) {
            return Optional.of("the data is in host memory");
        }
        if (ranks == 1) {
            return Optional.of("there is one rank");
        }
        return jobPlacement.processes() == 1 && jobPlacement.sharers(0) == ranks
                ? Optional.of("the ranks are threads on one GPU")
                : Optional.empty();
    }

    /// The channel, on whatever transport it has now.
    public Channel channel() {
        return channel;
    }

    /// What can be used, and how to open it.
    public Transports transports() {
        return transports;
    }

    /// Whether the transport is final.
    public boolean isSettled() {
        return settled;
    }

    /// Why the channel has its transport.
    public String reason() {
        return reason;
    }

    /// The channel, for an operation in which this rank is about to send `bytes` or so. Collective.
    public Channel channelFor(Operation operation, long bytes) {
        if (!settled && operation.all().allReduce(bytes, Reduction.MAX) >= LARGE_BYTES) {
            settle(operation);
        }
        return channel;
    }

    /// Changes to this transport for good. No transfer may be under way. Collective.
    public void force(Operation operation, Transport transport) {
        channel.replace(operation.scope().release(transports.force(operation, transport)))
                .close();
        settled = true;
        reason = "it was asked for";
    }

    /// Makes the choice now, unless it is made. No transfer may be under way. Collective.
    public void settle(Operation operation) {
        if (settled) {
            return;
        }
        Map<Transport, String> survey = transports.survey(operation);
        long bytes =
                operation.all().allReduce(Math.min(TRIAL_BYTES, device.memory().availableBytes() / 4), Reduction.MIN);
        LinkBenchmark test = new LinkBenchmark(operation, device, Math.max(Double.BYTES, bytes));
        StringJoiner rates = new StringJoiner(", ", "timed around the ring of ranks: ", "");
        double best = Double.POSITIVE_INFINITY;
        List<Transport> candidates = survey.keySet().stream()
                .filter(candidate -> survey.getOrDefault(candidate, "").isEmpty())
                .toList();
        for (Transport transport : candidates) {
            try {
                Carrier carrier = transports.open(operation, transport);
                LinkBenchmark.Result result = test.ring(carrier, TRIALS);
                if (result.wrong() > 0) {
                    throw new CommunicationException(
                            "the transport %s delivered %s wrong values; run 'cannonade links' to find the link"
                                    .formatted(Spelling.choice(transport), result.wrong()));
                }
                rates.add(Spelling.format(
                        "%s %.1f GB/s", Spelling.choice(transport), result.bytes() / result.seconds() / 1e9));
                operation.scope().release(carrier);
                (result.seconds() < best ? channel.replace(carrier) : carrier).close();
                best = Math.min(best, result.seconds());
            } catch (RuntimeException e) {
                if (!operation.isAgreed(e)) {
                    throw e;
                }
                rates.add(Spelling.choice(transport) + " did not open");
                Warnings.once(
                        "transport-failed",
                        "the transport %s is left out: %s".formatted(Spelling.choice(transport), e.getMessage()));
            }
        }
        test.close();
        candidates.stream()
                .filter(candidate -> candidate != channel.transport())
                .forEach(loser -> transports.retire(operation, loser));
        settled = true;
        reason = rates.toString();
        if (channel.transport() == Transport.HOST
                && operation.all().rank() == 0
                && !survey.getOrDefault(Transport.GPU_MPI, "").isEmpty()) {
            Warnings.once(
                    "host-staging",
                    "GPU data is staged through host memory, which is slow, because " + survey.get(Transport.GPU_MPI));
        }
    }
}
