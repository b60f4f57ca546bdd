package dev.cannonade.dense.matrix;

import dev.cannonade.comm.collective.Operation;
import dev.cannonade.comm.routing.DistributedCheckpoint;
import dev.cannonade.comm.routing.DistributedFile;
import dev.cannonade.core.InvalidInputException;
import dev.cannonade.core.device.Device;
import dev.cannonade.core.formats.Checkpoint;
import dev.cannonade.core.formats.CheckpointRecord;
import dev.cannonade.core.formats.EntryReader;
import dev.cannonade.core.formats.MatrixMarketWriter;
import dev.cannonade.dense.storage.Gather;
import dev.cannonade.dense.storage.HostImage;
import dev.cannonade.dense.storage.Piece;
import dev.cannonade.dense.storage.Share;
import dev.cannonade.dense.storage.Span;
import dev.cannonade.dense.storage.Staging;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;

/// Reads and writes dense matrices as text or as checkpoints.
final class DenseFiles {
    private DenseFiles() {}

    /// Overwrites `matrix`, once the whole file has proved sound. Collective.
    static void fill(Operation operation, Device device, Share matrix, Path path, DistributedFile file) {
        EntryReader.Header header = file.header();
        operation.attempt(() -> {
            header.requireReal(path);
            if (header.rows() != matrix.rows() || header.cols() != matrix.cols()) {
                throw new InvalidInputException("%s is %d x %d, but the matrix to fill is %d x %d"
                        .formatted(path, header.rows(), header.cols(), matrix.rows(), matrix.cols()));
            }
        });
        HostImage image = new HostImage(operation, device, matrix);
        file.scatter(
                matrix.layout()::owner,
                file.checkpoint().isPresent()
                        ? (row, col, real, _) -> image.set(row, col, real)
                        : (row, col, real, _) -> image.add(row, col, real));
        operation.attempt(image::upload);
    }

    /// Writes a checkpoint or an array file, as its name says. Collective.
    static void write(Operation operation, Device device, Share matrix, Path file) {
        if (Checkpoint.isNamed(file)) {
            save(operation, device, matrix, file);
            return;
        }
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

    private static void save(Operation operation, Device device, Share matrix, Path file) {
        List<Span> across = runs(matrix.transposed());
        Iterator<Piece> pieces = runs(matrix).stream()
                .flatMap(rows -> across.stream()
                        .flatMap(cols -> Piece.cover(rows.length(), cols.length(), Staging.PIECE_ELEMENTS).stream()
                                .map(piece -> new Piece(shifted(piece.rows(), rows), shifted(piece.cols(), cols)))))
                .iterator();
        DistributedCheckpoint.write(
                operation,
                file,
                Checkpoint.Contents.of(
                        Checkpoint.Kind.DENSE, matrix.tile().type(), matrix.rows(), matrix.cols(), new long[0]),
                pieces,
                piece -> CheckpointRecord.tile(
                        piece.rows().start(),
                        piece.cols().start(),
                        piece.rows().length(),
                        piece.cols().length(),
                        Staging.download(device, piece.of(matrix).tile())));
    }

    /// The runs of rows that this rank holds.
    private static List<Span> runs(Share matrix) {
        return Span.cover(matrix.rows(), Integer.MAX_VALUE, matrix.layout().rows()::runEnd).stream()
                .filter(run -> matrix.holdsRow(run.start()))
                .toList();
    }

    private static Span shifted(Span part, Span whole) {
        return new Span(whole.start() + part.start(), whole.start() + part.end());
    }
}
