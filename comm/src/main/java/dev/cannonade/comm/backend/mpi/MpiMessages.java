package dev.cannonade.comm.backend.mpi;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.cannonade.core.memory.Host;
import dev.cannonade.core.natives.NativeLibrary;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/// The three MPI calls that every message makes, as constants that the JIT inlines. Callers take turns.
final class MpiMessages {
    private static final MpiLibrary MPI = MpiLibrary.current();
    private static final long BYTES = MPI.abi().bytes();
    private static final long IGNORE_STATUS = MPI.abi().ignoreStatus();
    private static final MethodHandle ISEND = poster("MPI_Isend");
    private static final MethodHandle IRECV = poster("MPI_Irecv");
    private static final MethodHandle TEST = MPI.symbols().function("MPI_Test", JAVA_LONG, JAVA_LONG, JAVA_LONG);

    /// A request and a flag, for MPI to write to. Either kind of handle fits the first long.
    private static final long REQUEST = Arena.global().allocate(16, 8).address();

    private static final long FLAG = REQUEST + 8;

    private MpiMessages() {}

    private static MethodHandle poster(String name) {
        ValueLayout handle = MPI.abi().handle();
        return MethodHandles.explicitCastArguments(
                MPI.symbols().function(name, JAVA_LONG, JAVA_INT, handle, JAVA_INT, JAVA_INT, handle, JAVA_LONG),
                MethodType.methodType(
                        int.class, long.class, int.class, long.class, int.class, int.class, long.class, long.class));
    }

    /// Starts a send or a receive, and returns its request.
    static long post(boolean send, long address, int bytes, int peer, int tag, long communicator) {
        try {
            int status = send
                    ? (int) ISEND.invokeExact(address, bytes, BYTES, peer, tag, communicator, REQUEST)
                    : (int) IRECV.invokeExact(address, bytes, BYTES, peer, tag, communicator, REQUEST);
            MPI.check(status, send ? "MPI_Isend" : "MPI_Irecv");
            return Host.getLong(REQUEST, 0);
        } catch (Throwable t) {
            throw NativeLibrary.unchecked(t);
        }
    }

    /// Whether the request is done. If so, MPI has freed it.
    static boolean test(long request) {
        try {
            Host.setLong(REQUEST, 0, request);
            MPI.check((int) TEST.invokeExact(REQUEST, FLAG, IGNORE_STATUS), "MPI_Test");
            return Host.getInt(FLAG, 0) != 0;
        } catch (Throwable t) {
            throw NativeLibrary.unchecked(t);
        }
    }
}
