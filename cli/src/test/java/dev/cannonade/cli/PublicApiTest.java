package dev.cannonade.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import com.tngtech.archunit.core.domain.JavaClass;
import dev.cannonade.core.settings.Settings;
import dev.cannonade.core.testing.Environment;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/// Compares what the modules export with api.txt. Released lines of that file may never change or go.
class PublicApiTest {
    private static final Path LISTING = Environment.root().resolve("api.txt");

    static List<String> exportedPackages() {
        Pattern export = Pattern.compile("exports ([\\w.]+);");
        return Stream.of(Environment.root().toFile().listFiles())
                .map(module -> module.toPath().resolve("src/main/java/module-info.java"))
                .filter(Files::exists)
                .flatMap(file -> export.matcher(assertDoesNotThrow(() -> Files.readString(file)))
                        .results())
                .map(match -> match.group(1))
                .toList();
    }

    private static String listing() {
        List<String> exported = exportedPackages();
        return ArchitectureTest.SOURCE.stream()
                .filter(type -> exported.contains(type.getPackageName()))
                .map(JavaClass::reflect)
                .filter(type -> Modifier.isPublic(type.getModifiers()))
                .sorted(Comparator.comparing(Class::getName))
                .map(PublicApiTest::describe)
                .collect(Collectors.joining("\n"));
    }

    private static String describe(Class<?> type) {
        Stream<String> parents = Stream.concat(
                        Stream.ofNullable(type.getGenericSuperclass()), Stream.of(type.getGenericInterfaces()))
                .filter(parent -> parent != Object.class && !type.isEnum())
                .map(parent -> "is " + parent.getTypeName());
        Stream<String> members = Stream.of(
                        Stream.of(type.getDeclaredFields()).map(field -> field.toGenericString()),
                        Stream.of(type.getDeclaredConstructors()).map(constructor -> constructor.toGenericString()),
                        Stream.of(type.getDeclaredMethods())
                                .filter(method -> !method.isSynthetic())
                                .map(method -> method.toGenericString()))
                .flatMap(lines -> lines)
                .filter(line -> line.startsWith("public ") || line.startsWith("protected "))
                .map(line -> line.replace(" " + type.getName() + ".", " ").replace("public ", ""))
                .sorted();
        return Stream.concat(parents, members)
                .map(line -> "    " + line + "\n")
                .collect(Collectors.joining("", type.toGenericString() + "\n", ""));
    }

    @Test
    void theListingIsCurrent() throws IOException {
        if (Settings.get("update-api").isPresent()) {
            Files.writeString(LISTING, listing());
        }
        assertThat(listing())
                .as("after adding to the API, run the tests with CANNONADE_UPDATE_API=1")
                .isEqualTo(Files.readString(LISTING));
    }

    @Test
    void noSignatureNamesAnInternalType() {
        Stream<String> named = Pattern.compile("(dev\\.cannonade|jcuda)[a-z.]*(?=\\.[A-Z])")
                .matcher(listing())
                .results()
                .map(match -> match.group());
        assertThat(named.distinct()).isNotEmpty().isSubsetOf(exportedPackages());
    }
}
