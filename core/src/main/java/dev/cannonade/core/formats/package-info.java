/// File formats, parsed to one stream of entries. Nothing here knows of ranks or matrices.
package dev.cannonade.core.formats;
