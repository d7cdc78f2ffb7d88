/* A few columns that one block factors, in shared memory if they fit. */
#pragma once

#include "stacks.cuh"

struct panel {
    scalar *home, *cells;
    int64_t home_step, step; /* from one column to the next */
    int rows, cols;

    explicit panel(const lw_panel &p)
        : home(dense_column(p.a, blockIdx.x, p.first) + p.first), cells(home), home_step(p.a.rows),
          step(home_step), rows((int)(p.a.rows - p.first)), cols(p.width) {
        if (!p.is_staged) return;
        cells = shared_numbers();
        step = rows;
        copy(cells, step, home, home_step);
    }

    scalar *column(int col) const { return cells + col * step; }

    void write_back() const {
        __syncthreads();
        if (cells != home) copy(home, home_step, cells, step);
    }

    void copy(scalar *to, int64_t to_step, scalar *from, int64_t from_step) const {
        constexpr int ABREAST = 8;
        for (int row = threadIdx.x; row < rows; row += LW_HELPER_THREADS) {
            for (int first = 0; first < cols; first += ABREAST) {
                scalar values[ABREAST];
#pragma unroll
                for (int i = 0; i < ABREAST; i++)
                    if (first + i < cols) values[i] = from[(first + i) * from_step + row];
#pragma unroll
                for (int i = 0; i < ABREAST; i++)
                    if (first + i < cols) to[(first + i) * to_step + row] = values[i];
            }
        }
        __syncthreads();
    }
};
