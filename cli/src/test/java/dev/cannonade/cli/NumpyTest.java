package dev.cannonade.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cannonade.comm.Context;
import dev.cannonade.core.DeviceKind;
import dev.cannonade.core.ElementType;
import dev.cannonade.core.testing.Environment;
import dev.cannonade.core.testing.Launch;
import dev.cannonade.dense.DenseMatrix;
import dev.cannonade.dense.DenseOptions;
import dev.cannonade.dense.MultiVector;
import dev.cannonade.sparse.csr.CsrMatrix;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@Timeout(120)
class NumpyTest {
    @TempDir
    Path folder;

    static List<Map<String, String>> files() {
        return Environment.table(Environment.data("numpy/expected.tsv"));
    }

    @ParameterizedTest
    @MethodSource("files")
    void eachFileGivesWhatScipyComputes(Map<String, String> expected) {
        Run run = Run.of("info ? --json --ranks 3 --device cpu", Environment.data("numpy/" + expected.get("file")));
        if (expected.get("refusal").equals("-")) {
            InfoTest.assertSummary(run, expected);
        } else {
            run.assertRefused(2, expected.get("file"), expected.get("refusal"));
        }
    }

    @Test
    void scipyReadsEveryBitOfWhatAnyRanksWrite() {
        Path source = Environment.data("numpy");
        for (int ranks : new int[] {1, 2, 3, 4, 6}) {
            String job = " --device cpu --json --ranks " + ranks;
            Map.of("csr", "csc.npz", "coo", "complex.npz")
                    .forEach((name, from) -> assertThat(Run.of(
                                            "convert ? ?" + job,
                                            source.resolve(from),
                                            folder.resolve(name + ranks + ".npz"))
                                    .number("rows"))
                            .isEqualTo(6));
            Context.builder().device(DeviceKind.CPU).run(ranks, context -> {
                DenseMatrix.read(context, source.resolve("columns.npy"), DenseOptions.DEFAULT.withBlockSize(2))
                        .write(folder.resolve("double" + ranks + ".npy"));
                MultiVector.read(context, source.resolve("rows.npy"))
                        .converted(ElementType.FLOAT)
                        .write(folder.resolve("float" + ranks + ".npy"));
                CsrMatrix.read(context, source.resolve("dia.npz"), ElementType.FLOAT)
                        .write(folder.resolve("float" + ranks + ".npz"));
            });
        }
        String check = """
        import sys, numpy as np, scipy.sparse as sp
        full = np.load(sys.argv[1] + '/rows.npy')
        for r in '12346':
            assert np.load('double' + r + '.npy').tobytes() == full.tobytes()
            assert np.load('float' + r + '.npy').tobytes() == full.astype('f4').tobytes()
            for name, kind, values in (('csr', 'csr', full), ('float', 'csr', full.astype('f4')),
                                       ('coo', 'coo', full + 1j * full[::-1])):
                m = sp.load_npz(name + r + '.npz')
                assert (m.format, m.dtype) == (kind, values.dtype) and (m.toarray() == values).all()
        """;
        Launch.of(Environment.pythonWithScipy(), "-c", check, source.toString())
                .in(folder)
                .run()
                .succeeded();
    }

    @Test
    void aFormatThatCannotHoldTheMatrixOrIsMisnamedIsRefused() throws IOException {
        Path sparse = Environment.data("numpy/csr.npz");
        Run.of("multiply ? ? --transpose-b -o ?", sparse, sparse, folder.resolve("c.npy"))
                .assertRefused(2, ".npy is for dense");
        Run.of("convert ? ? --kind dense", sparse, folder.resolve("c.npz")).assertRefused(2, ".npz is for sparse");
        Run.of("convert ? ?", sparse, folder.resolve("c.npz.gz")).assertRefused(2, "gzip");
        assertThat(folder).isEmptyDirectory();
        for (String name : List.of("numpy/csr.npz", "numpy/rows.npy", "checkpoints/1/csr.cmat")) {
            Run.of("info ?", Files.write(folder.resolve("matrix"), Files.readAllBytes(Environment.data(name))))
                    .assertRefused(2, "binary");
        }
    }

    @Test
    void aChangedValueFailsTheArchivesChecksum() throws IOException {
        byte[] bytes = Files.readAllBytes(Environment.data("numpy/stored-float-array.npz"));
        bytes[new String(bytes, ISO_8859_1).indexOf("'<f4'") + 120] ^= 1;
        Run.of("info ?", Files.write(folder.resolve("a.npz"), bytes)).assertRefused(2, "'data' is damaged", "checksum");
    }
}
