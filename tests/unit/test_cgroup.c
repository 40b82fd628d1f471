/* The limits of control groups are found in made-up /proc and /sys trees. */
#include "core/cgroup.h"
#include "core/format.h"
#include "support/check.h"
#include "support/saved.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

/* Makes the folders too. */
static void put(const char *root, const char *name, const char *text)
{
    char path[256];
    rs_format(path, sizeof path, "%s/%s", root, name);
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    bytes_to_file(text, (int64_t)strlen(text), path);
}

static void put_machine(const char *root, const char *groups)
{
    put(root, "proc/meminfo", "MemTotal:       16000000 kB\nMemAvailable:    8000000 kB\n");
    put(root, "proc/self/cgroup", groups);
}

TEST(without_a_limit_the_machine_decides)
{
    put_machine("free", "0::/job\n");
    put("free", "sys/fs/cgroup/job/memory.max", "max\n");
    put("free", "sys/fs/cgroup/job/cpu.max", "max 100000\n");
    assert_near(rs_cgroup_memory("free"), 8000000 * 1024.0, 0);
    assert_true(isinf(rs_cgroup_cpus("free")));
    assert_true(isinf(rs_cgroup_memory("absent")) && isinf(rs_cgroup_cpus("absent")));
}

TEST(the_tightest_of_nested_groups_of_version_2_holds)
{
    put_machine("v2", "0::/pods/pod/job\n");
    put("v2", "sys/fs/cgroup/pods/memory.max", "4000000000\n");
    put("v2", "sys/fs/cgroup/pods/cpu.max", "150000 100000\n");
    put("v2", "sys/fs/cgroup/pods/pod/memory.max", "1000000000\n");
    put("v2", "sys/fs/cgroup/pods/pod/memory.stat", "anon 300000000\nfile 600000000\nanon_thp 1\n");
    put("v2", "sys/fs/cgroup/pods/pod/job/memory.max", "max\n");
    put("v2", "sys/fs/cgroup/pods/pod/job/cpu.max", "400000 100000\n");
    put("v2", "sys/fs/cgroup/other/memory.max", "1\n");
    assert_near(rs_cgroup_memory("v2"), 7e8, 0);
    assert_near(rs_cgroup_cpus("v2"), 1.5, 0);
}

TEST(version_1_has_a_tree_for_each_controller)
{
    put_machine("v1", "5:cpuset:/elsewhere\n4:cpu,cpuacct:/batch/job\n3:memory:/batch/job\n0::/\n");
    put("v1", "sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    put("v1", "sys/fs/cgroup/memory/batch/memory.limit_in_bytes", "2000000000\n");
    put("v1", "sys/fs/cgroup/memory/batch/memory.stat", "rss 1\ntotal_rss 500000000\n");
    put("v1", "sys/fs/cgroup/cpu/batch/cpu.cfs_quota_us", "-1\n");
    put("v1", "sys/fs/cgroup/cpu/batch/cpu.cfs_period_us", "100000\n");
    put("v1", "sys/fs/cgroup/cpu/batch/job/cpu.cfs_quota_us", "100000\n");
    put("v1", "sys/fs/cgroup/cpu/batch/job/cpu.cfs_period_us", "50000\n");
    assert_near(rs_cgroup_memory("v1"), 1.5e9, 0);
    assert_near(rs_cgroup_cpus("v1"), 2, 0);
}

TEST(a_container_may_see_its_own_group_at_the_top)
{
    put_machine("top", "3:memory:/docker/0123abc\n");
    put("top", "sys/fs/cgroup/memory/memory.limit_in_bytes", "536870912\n");
    assert_near(rs_cgroup_memory("top"), 536870912, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_a_limit_the_machine_decides),
        cmocka_unit_test(the_tightest_of_nested_groups_of_version_2_holds),
        cmocka_unit_test(version_1_has_a_tree_for_each_controller),
        cmocka_unit_test(a_container_may_see_its_own_group_at_the_top),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
