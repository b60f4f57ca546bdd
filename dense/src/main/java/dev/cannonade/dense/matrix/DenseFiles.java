package dev.cannonade.dense.matrix;

import dev.cannonade.comm.collective.Operation;
import dev.cannonade.comm.routing.DistributedFile;
import dev.cannonade.core.InvalidInputException;
import dev.cannonade.core.device.Device;
import dev.cannonade.core.formats.EntryReader;
import dev.cannonade.core.formats.MatrixMarketWriter;
import dev.cannonade.dense.storage.Gather;
import dev.cannonade.dense.storage.HostImage;
import dev.cannonade.dense.storage.Share;
import java.nio.file.Path;
import java.util.Optional;

/// Reads and writes dense matrices as Matrix Market files.
final class DenseFiles {
    private DenseFiles() {}

    /// Overwrites `matrix`, once the whole file has proved sound. Collective.
    static void fill(Operation operation, Device device, Share matrix, Path path, DistributedFile file) {
        EntryReader.Header header = file.header();
        operation.attempt(() -> {
            if (header.complex()) {
                throw new InvalidInputException(path + " is complex, but a dense matrix holds real numbers");
            }
            if (header.rows() != matrix.rows() || header.cols() != matrix.cols()) {
                throw new InvalidInputException("%s is %d x %d, but the matrix to fill is %d x %d"
                        .formatted(path, header.rows(), header.cols(), matrix.rows(), matrix.cols()));
            }
        });
        HostImage image = new HostImage(operation, device, matrix);
        file.scatter(matrix.layout()::owner, (row, col, real, _) -> image.add(row, col, real));
        operation.attempt(image::upload);
    }

    /// Writes on rank 0. Collective.
    static void write(Operation operation, Device device, Share matrix, Path file) {
        Optional<MatrixMarketWriter> writer = operation.obtain(() -> matrix.rank() == 0
                ? Optional.of(operation.scope().own(new MatrixMarketWriter(file, matrix.rows(), matrix.cols())))
                : Optional.empty());
        Gather.forEach(
                operation,
                device,
                matrix,
                false,
                (_, _, value) -> writer.orElseThrow().write(value));
        operation.attempt(() -> writer.ifPresent(MatrixMarketWriter::commit));
    }
}
