/// What a node has, and how its ranks share it. The sharing is a pure function of a described node.
package dev.cannonade.core.topology;
