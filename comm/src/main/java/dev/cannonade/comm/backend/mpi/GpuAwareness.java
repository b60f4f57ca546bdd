package dev.cannonade.comm.backend.mpi;

import java.util.Map;
import java.util.Optional;

/// Whether an MPI can take GPU pointers. It is asked and never tried, since a wrong guess is a segmentation fault.
///
/// @param version the library's name for itself
/// @param answer what `MPIX_Query_cuda_support` says, if the library has it
/// @param omniPath whether the node has an Omni-Path adapter, whose library has a switch of its own
public record GpuAwareness(
        String version, Optional<Boolean> answer, Map<String, String> environment, boolean omniPath) {
    /// Why GPU pointers may not be passed, with the setting that allows them; empty if they may.
    public Optional<String> obstacle() {
        if (!supported()) {
            return Optional.of("%s %s; %s"
                    .formatted(
                            version,
                            answer.isPresent() ? "says that it is not GPU-aware" : "is not set to be GPU-aware",
                            remedy()));
        }
        if (omniPath && !isOn("PSM2_CUDA")) {
            return Optional.of("Omni-Path's PSM2 library is not set to read GPU memory; set PSM2_CUDA=1");
        }
        return Optional.empty();
    }

    /// The vendors with a switch may answer for the MPICH inside them, so their switch must be on as well.
    private boolean supported() {
        Optional<String> vendorSwitch = vendorSwitch();
        return vendorSwitch.isPresent() ? isOn(vendorSwitch.get()) && answer.orElse(true) : answer.orElse(false);
    }

    private Optional<String> vendorSwitch() {
        return Map.of("CRAY", "MPICH_GPU_SUPPORT_ENABLED", "Intel", "I_MPI_OFFLOAD", "MVAPICH2", "MV2_USE_CUDA")
                .entrySet()
                .stream()
                .filter(vendor -> version.contains(vendor.getKey()))
                .map(Map.Entry::getValue)
                .findFirst();
    }

    private boolean isOn(String variable) {
        return environment.getOrDefault(variable, "0").strip().matches("[1-9]");
    }

    private String remedy() {
        if (version.contains("Open MPI")) {
            return "use an Open MPI built --with-cuda, and launch with '--mca opal_cuda_support 1' over a CUDA-enabled UCX or '--mca pml ob1 --mca btl self,smcuda'";
        }
        return vendorSwitch()
                .map(variable -> "use its CUDA build, and set " + variable + "=1")
                .orElse("use a build configured --with-cuda, and set MPIR_CVAR_ENABLE_GPU=1");
    }
}
