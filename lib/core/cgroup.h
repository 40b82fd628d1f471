/* The limits that Linux's control groups, of either version, put on this process. Each is the tightest from its own
 * group up to the top, and infinite if there is none. `root` stands before /proc and /sys: "" for the real ones. */
#ifndef RS_CORE_CGROUP_H
#define RS_CORE_CGROUP_H

/* The bytes that can still be allocated, which are no more than the machine has left. */
double rs_cgroup_memory(const char *root);

/* The quota of time, in CPUs. */
double rs_cgroup_cpus(const char *root);

#endif
