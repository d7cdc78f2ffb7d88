/* Fits a line to points on y = 3 - 2 t, by least squares. */
#include <lapackwrap.h>
#include <math.h>
#include <stdio.h>

enum { POINTS = 1000 };

int main(void) {
    static double design[POINTS][2], heights[POINTS], line[2];
    for (int i = 0; i < POINTS; i++) {
        double t = (double)i / POINTS;
        design[i][0] = 1;
        design[i][1] = t;
        heights[i] = 3 - 2 * t;
    }

    lw_array a = lw_matrix(design, LW_FLOAT64, POINTS, 2);
    lw_array b = lw_vector(heights, LW_FLOAT64, POINTS);
    lw_array x = lw_vector(line, LW_FLOAT64, 2);
    int status = lw_gels(NULL, &a, &b, &x, NULL, 0);
    if (status != 0) {
        fprintf(stderr, "%s\n", status < 0 ? lw_last_error() : "the points have no unique line");
        return 1;
    }

    double error = fabs(line[0] - 3) + fabs(line[1] + 2);
    printf("error of the line: %.1e\n", error);
    return error < 1e-12 ? 0 : 1;
}
