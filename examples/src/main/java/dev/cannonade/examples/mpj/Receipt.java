package dev.cannonade.examples.mpj;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/// Runs an example on one rank of MPJ Express, and leaves a file if it succeeded. `mpjrun` exits with 0 whatever
/// happens, so `scripts/launch.sh` counts those files.
public final class Receipt {
    /// `mpjrun` puts the rank, the rank count and its device before the program's arguments.
    private static final int MPJ_ARGUMENTS = 3;

    private Receipt() {}

    /// Takes the folder for the files, the example's class, and its arguments.
    public static void main(String[] args) throws ReflectiveOperationException, IOException {
        String[] rest = Arrays.copyOfRange(args, MPJ_ARGUMENTS + 2, args.length);
        Class.forName(args[MPJ_ARGUMENTS + 1]).getMethod("main", String[].class).invoke(null, (Object) rest);
        Files.createFile(Path.of(args[MPJ_ARGUMENTS], args[0]));
    }
}
