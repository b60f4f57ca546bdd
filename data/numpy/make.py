"""Writes the files of this folder into the current one."""

import numpy as np
import scipy.sparse as sp

rng = np.random.default_rng(1)
full = rng.normal(size=(6, 9)) * (rng.random((6, 9)) < 0.4)
full[3] = 0
whole = np.rint(40 * full)
table = ["file\trefusal\trows\tcols\tentries\tfrobenius\tsum_re\tweighted_sum"]


def expect(name, values, entries):
    values = values.astype(complex).reshape(len(values), -1)
    i, j = np.indices(values.shape) + 1
    sums = np.linalg.norm(values), values.real.sum(), (values.real * i / (j + 1)).sum()
    table.append("\t".join(map(str, [name, "-", *values.shape, entries, *map(float, sums)])))


def sparse(name, matrix, **options):
    sp.save_npz(name, matrix, **options)
    expect(name, matrix.toarray(), matrix.tocoo().tocsr().nnz)


def dense(name, values, save=np.save):
    save(name, values)
    expect(name, values, values.size)


def refused(name, words, save, *arrays, **named):
    save(name, *arrays, **named)
    table.append("\t".join([name, words] + 6 * ["-"]))


for kind in "csr", "csc", "coo", "dia":
    sparse(kind + ".npz", sp.csr_matrix(full).asformat(kind))
sparse("bsr.npz", sp.bsr_matrix(full, blocksize=(2, 3)))
sparse("stored-float-array.npz", sp.csr_array(full.astype("f4")), compressed=False)
sparse("complex.npz", sp.csc_array(full + 1j * full[::-1]))
sparse("bool.npz", sp.csr_matrix(full > 0))
sparse("repeated.npz", sp.coo_array(([1, 2, -4], ([0, 0, 2], [1, 1, 0])), shape=(3, 2)))
sparse("empty.npz", sp.csr_matrix((4, 5)))
dense("rows.npy", full)
dense("columns.npy", np.asfortranarray(full))
dense("big-endian.npy", full.astype(">f4"))
dense("half.npy", full.astype("f2"))
dense("short.npy", whole.astype("i2"))
dense("unsigned.npy", np.array([[2**64 - 1, 2**63], [3, 2**62]], dtype="u8"))
dense("bytes.npy", np.array([[255, 1], [128, 0]], dtype="u1"))
dense("complex.npy", (full + 1j).astype("c8"))
dense("vector.npy", full[0])
dense("one-array.npz", full, np.savez_compressed)

refused("cube.npy", "3 dimensions", np.save, np.zeros((2, 2, 2)))
refused("objects.npy", "objects", np.save, np.array([[1, None]]))
refused("two-arrays.npz", "no 'format'", np.savez, full, full)
csr = dict(format="csr", shape=[2, 2], data=[1.0, 2.0], indices=[0, 1], indptr=[0, 1, 2])
refused("outside.npz", "has 2 at position 1", np.savez, **{**csr, "indices": [0, 2]})
refused("falling.npz", "never fall", np.savez, **{**csr, "indptr": [0, 2, 1]})
refused("vast.npz", "limit", np.savez, **{**csr, "shape": [2, 2**31]})

with open("expected.tsv", "w") as out:
    print(*table, sep="\n", file=out)
