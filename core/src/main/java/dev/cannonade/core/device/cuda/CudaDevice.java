package dev.cannonade.core.device.cuda;

import dev.cannonade.core.DeviceException;
import dev.cannonade.core.DeviceKind;
import dev.cannonade.core.device.Device;
import dev.cannonade.core.device.Workers;
import dev.cannonade.core.memory.HostAllocator;
import dev.cannonade.core.memory.MemoryPool;
import dev.cannonade.core.memory.Scope;
import dev.cannonade.core.timing.DeviceCounter;
import dev.cannonade.core.topology.Gpu;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.IntSupplier;
import jcuda.driver.CUdevice_attribute;
import jcuda.driver.JCudaDriver;

/// One rank's use of a GPU: its streams, and its share of the card's memory.
public final class CudaDevice implements Device {
    /// What each further process on a card takes for its CUDA context and code.
    private static final long CONTEXT_BYTES = 640L << 20;

    /// The driver clamps this to the most urgent priority that the card has.
    private static final int URGENT = -100;

    private final Gpu gpu;
    private final CudaContext context;
    private final Scope resources = new Scope();
    private final Workers workers;
    private final MemoryPool memory;
    private final MemoryPool hostMemory;
    private final MemoryPool pinnedMemory;
    private final DeviceCounter counter = new DeviceCounter();
    private final CudaQueue background;
    private final CudaQueue compute;
    private final CudaQueue transfer;
    private final Map<Class<?>, Object> attachments = new ConcurrentHashMap<>();

    /// Opens `gpu`, which `sharers` ranks use. Without a `budget`, the rank gets its share of the free memory.
    public CudaDevice(Gpu gpu, int sharers, OptionalLong budget, long hostBudget, int threads) {
        Nvrtc.chosen().obstacle(CudaDriver.architecture(gpu)).ifPresent(reason -> {
            throw new DeviceException("GPU %s, %s, cannot be used: %s".formatted(gpu.ordinal(), gpu.name(), reason));
        });
        workers = resources.own(new Workers(threads));
        this.gpu = gpu;
        context = CudaContext.of(gpu.ordinal());
        long share = Math.max(0, freeBytes() / 100 * 96 / sharers - CONTEXT_BYTES);
        memory = resources.own(new MemoryPool(CudaAllocator.onCard(context), "GPU memory", budget.orElse(share)));
        hostMemory = resources.own(new MemoryPool(new HostAllocator(), "host memory", hostBudget));
        pinnedMemory = resources.own(new MemoryPool(CudaAllocator.pinned(context), "pinned memory", hostBudget));
        background = resources.own(new CudaQueue(context, pinnedMemory, counter, 0));
        compute = resources.own(new CudaQueue(context, pinnedMemory, counter, -1));
        transfer = resources.own(new CudaQueue(context, pinnedMemory, counter, URGENT));
    }

    /// Another device on this card, with queues and a budget of its own. The caller closes it.
    public CudaDevice twin(long budget) {
        return new CudaDevice(gpu, 1, OptionalLong.of(budget), budget, 1);
    }

    /// The memory of the card that no program holds.
    public long freeBytes() {
        long[] free = new long[1];
        context.call("cuMemGetInfo", () -> JCudaDriver.cuMemGetInfo(free, new long[1]));
        return free[0];
    }

    /// A queue whose kernels give way to those of the compute queue. Whoever uses it makes the compute queue wait
    /// for it before a buffer closes.
    public CudaQueue background() {
        return background;
    }

    /// The card.
    public Gpu gpu() {
        return gpu;
    }

    /// The number of streaming multiprocessors.
    public int multiprocessors() {
        return context.attribute(CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    }

    /// The size of the second-level cache.
    public long cacheBytes() {
        return context.attribute(CUdevice_attribute.CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    }

    /// The shared memory of one multiprocessor.
    public int sharedMemoryBytes() {
        return context.attribute(CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);
    }

    /// The compute capability as one number: 90 for Hopper.
    public int architecture() {
        return CudaDriver.architecture(gpu);
    }

    /// Compiles `source` with these `NAME=value` macros, or takes it from the caches, and loads it.
    public CudaModule load(KernelSource source, List<String> macros) {
        return CudaModule.load(context, architecture(), source, macros);
    }

    /// Lets this GPU copy from another's memory directly, if it can. Otherwise the driver copies through the host.
    public void reachInto(Gpu peer) {
        if (peer.ordinal() != gpu.ordinal() && CudaDriver.canReach(gpu, peer)) {
            context.enablePeerAccess(CudaContext.of(peer.ordinal()));
        }
    }

    /// Makes one call into another CUDA library with this device current, and returns its status.
    public int whileCurrent(IntSupplier call) {
        return context.status(call);
    }

    @Override
    public DeviceKind kind() {
        return DeviceKind.GPU;
    }

    @Override
    public String description() {
        return "GPU %s, %s".formatted(gpu.ordinal(), gpu.name());
    }

    @Override
    public MemoryPool memory() {
        return memory;
    }

    @Override
    public MemoryPool hostMemory() {
        return hostMemory;
    }

    @Override
    public MemoryPool pinnedMemory() {
        return pinnedMemory;
    }

    @Override
    public Workers workers() {
        return workers;
    }

    @Override
    public CudaQueue compute() {
        return compute;
    }

    @Override
    public DeviceCounter counter() {
        return counter;
    }

    @Override
    public CudaQueue transfer() {
        return transfer;
    }

    @Override
    public <T> T attachment(Class<T> type, Function<Device, T> factory) {
        return type.cast(attachments.computeIfAbsent(type, _ -> factory.apply(this)));
    }

    @Override
    public void close() {
        attachments.values().stream()
                .filter(AutoCloseable.class::isInstance)
                .forEach(attachment -> resources.own((AutoCloseable) attachment));
        attachments.clear();
        resources.close();
    }
}
