package dev.cannonade.comm;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cannonade.core.CommunicationException;
import dev.cannonade.core.DeviceKind;
import dev.cannonade.core.natives.LibC;
import dev.cannonade.core.natives.NativeLibrary;
import dev.cannonade.core.testing.Environment;
import dev.cannonade.core.testing.Launch;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// Programs that start and end MPI themselves.
@Timeout(120)
class AdoptTest {
    private static void checkHalf(Context half, int worldRank, int worldSize) {
        assertThat(half.rank()).isEqualTo(worldRank / 2);
        assertThat(half.allReduce(worldRank, Reduction.SUM))
                .isEqualTo(IntStream.range(0, worldSize)
                        .filter(rank -> rank % 2 == worldRank % 2)
                        .sum());
    }

    /** Splits the world with its own calls into the library that the argument names. */
    public static final class OnMpi {
        public static void main(String[] args) {
            LibC.setenvIfUnset("UCX_ERROR_SIGNALS", "");
            NativeLibrary mpi = NativeLibrary.findGlobal(List.of(args[0])).orElseThrow();
            boolean open = mpi.has("ompi_mpi_comm_world");
            Object world = open ? mpi.symbol("ompi_mpi_comm_world") : (Object) 0x44000000;
            Context.Builder cpu = Context.builder().device(DeviceKind.CPU);
            assertThatThrownBy(() -> cpu.adopt(1L << 30)).hasMessageContaining("MPI is not running");

            MemorySegment result = Arena.global().allocate(JAVA_LONG);
            mpi.status("MPI_Init_thread", MemorySegment.NULL, MemorySegment.NULL, 2, result);
            mpi.status("MPI_Comm_rank", world, result);
            int rank = result.get(JAVA_INT, 0);
            mpi.status("MPI_Comm_split", world, rank % 2, rank, result);
            assertThatThrownBy(() -> cpu.adopt(0L)).hasMessageContaining("not the C handle");
            try (Context half = cpu.adopt(open ? result.get(JAVA_LONG, 0) : result.get(JAVA_INT, 0))) {
                checkHalf(half, rank, 3);
            }
            Context forgotten = cpu.open();
            assertThat(forgotten.allReduce(1, Reduction.SUM)).isEqualTo(3);
            assertThat(mpi.status("MPI_Barrier", world)).isZero();
            assertThat(mpi.status("MPI_Finalize")).isZero();
            assertThatThrownBy(forgotten::barrier).isInstanceOf(CommunicationException.class);
            forgotten.close();
            System.out.println("done");
        }
    }

    public static final class OnMpj {
        public static void main(String[] args) throws ReflectiveOperationException {
            Class<?> mpi = Class.forName("mpi.MPI");
            mpi.getMethod("Init", String[].class).invoke(null, (Object) args);
            Object world = mpi.getField("COMM_WORLD").get(null);
            int rank = Integer.parseInt(args[0]);
            Method split = world.getClass().getMethod("Split", int.class, int.class);
            Context.Builder cpu = Context.builder().device(DeviceKind.CPU);
            try (Context half = cpu.adopt(split.invoke(world, rank % 2, rank));
                    Context all = cpu.open()) {
                checkHalf(half, rank, 3);
                assertThat(all.rank()).isEqualTo(rank);
            }
            mpi.getMethod("Finalize").invoke(null);
            System.out.println("done");
        }
    }

    @ParameterizedTest
    @CsvSource({"OPEN_MPI,libmpi.so.40", "MPICH,libmpich.so.12"})
    void aNativeCommunicator(Launch.Mpi mpi, String library) {
        Environment.require(DeviceKind.CPU);
        Launch.Outcome outcome = mpi.launch(3).java(OnMpi.class, library).run().succeeded();
        assertThat(outcome.out().lines()).containsExactly("done", "done", "done");
    }

    @Test
    void aCommunicatorOfMpjExpress() {
        assertThat(Launch.mpj(3, OnMpj.class).run().out().lines().filter("done"::equals))
                .hasSize(3);
    }

    @Test
    void anythingElseIsRefused() {
        assertThatThrownBy(() -> Context.adopt("world"))
                .hasMessageContaining("a java.lang.String is not an mpi.Intracomm");
    }
}
