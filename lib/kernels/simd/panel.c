#include "kernels/panel.h"

#include "kernels/vector.h"

const rs_panel_kernels RS_KERNEL_TABLE(panel) = {RS_LANES};
