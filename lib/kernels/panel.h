/* Kernels of coordinate descent on a panel of targets. */
#ifndef RS_KERNELS_PANEL_H
#define RS_KERNELS_PANEL_H

#include "kernels/dispatch.h"

typedef struct {
    int32_t lanes;
} rs_panel_kernels;

RS_DECLARE_KERNELS(panel)

#endif
