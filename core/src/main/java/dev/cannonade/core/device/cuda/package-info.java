/// An NVIDIA GPU as a device, through JCuda's driver API, with kernels compiled by NVRTC. JCuda's types stay in
/// here.
package dev.cannonade.core.device.cuda;
