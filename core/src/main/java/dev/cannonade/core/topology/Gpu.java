package dev.cannonade.core.topology;

import java.util.BitSet;

/// A GPU, or a MIG slice of one, as one process sees it.
///
/// @param ordinal its number in that process, after `CUDA_VISIBLE_DEVICES`
/// @param uuid its identity, the same in every process
/// @param name its model
/// @param pciAddress where it sits, as `0000:3b:00.0`
/// @param nearCpus the cores of its socket; empty if unknown
public record Gpu(int ordinal, String uuid, String name, String pciAddress, BitSet nearCpus) {}
