/* The CPU quota that a container or a service manager has set for this process. */
#pragma once

/* In whole CPUs, rounded up; INT_MAX if there is none. This reads several files. */
int lw_cgroup_cpus(void);
