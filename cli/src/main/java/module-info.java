import org.jspecify.annotations.NullMarked;

/// The `cannonade` command. It exports nothing: its options and JSON keys are its interface.
@NullMarked
module dev.cannonade.cli {
    requires dev.cannonade.sparse;
    requires info.picocli;
    requires java.management;

    opens dev.cannonade.cli to
            info.picocli;
}
