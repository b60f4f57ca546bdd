package dev.cannonade.comm.backend.mpi;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/// Runs code at the start of the program's own `MPI_Finalize`, while MPI still works. The standard provides for
/// this: the attributes of `MPI_COMM_SELF` are deleted first.
final class FinalizeCallback {
    private FinalizeCallback() {}

    static void install(MpiLibrary mpi, Runnable action) {
        MethodHandle delete;
        try {
            delete = MethodHandles.lookup()
                    .findStatic(FinalizeCallback.class, "run", MethodType.methodType(int.class, Runnable.class));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("the callback has been renamed", e);
        }
        // The C arguments are not needed, and a callee may ignore them.
        MemorySegment stub = Linker.nativeLinker()
                .upcallStub(delete.bindTo(action), FunctionDescriptor.of(JAVA_INT), Arena.global());
        MpiAbi abi = mpi.abi();
        MemorySegment noCopy =
                abi.openMpi() ? mpi.symbols().symbol("OMPI_C_MPI_COMM_NULL_COPY_FN") : MemorySegment.NULL;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment key = arena.allocate(JAVA_INT);
            mpi.call("MPI_Comm_create_keyval", noCopy, stub, key, MemorySegment.NULL);
            mpi.call("MPI_Comm_set_attr", abi.argument(abi.self()), key.get(JAVA_INT, 0), MemorySegment.NULL);
        }
    }

    /// An exception that crossed into C would crash the JVM.
    @SuppressWarnings("UnusedMethod") // called through a method handle
    private static int run(Runnable action) {
        try {
            action.run();
        } catch (Throwable t) {
            System.getLogger("dev.cannonade").log(System.Logger.Level.WARNING, "leaving MPI failed", t);
        }
        return 0;
    }
}
