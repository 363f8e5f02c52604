//go:build linux

package cluster

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The nodes claim CPUs for two jobs: the allocation that tests share, and one of
// a test's own. The ports are free, since the network is private.
const slurmConfig = `
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$dir/munge.socket
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/%n
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/%n.pid
PlugStackConfig=$dir/plugstack.conf
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
GresTypes=gpu
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=7001 CPUs=4 Gres=gpu:mock:3
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=7002 CPUs=4 Gres=gpu:mock:3
PartitionName=all Nodes=n1,n2 Default=YES
`

// Any device files will do as GPUs, which Slurm only counts and names.
const gresConfig = "Name=gpu Type=mock File=$dir/gpu[0-2]\n"

// slurmScript is the first process of its namespaces, so all others end with it.
// Without a second address, glibc tells Slurm that there is no IPv4.
const slurmScript = `
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo
mkdir state n1 n2
for n in 0 1 2; do mknod gpu$n c 1 3; done
mungekey --create --keyfile munge.key
munged --force --key-file $dir/munge.key --socket $dir/munge.socket \
	--pid-file $dir/munge.pid --log-file $dir/munge.log --seed-file $dir/munge.seed
slurmctld -D &
until scontrol ping | grep -q UP; do sleep 0.05; done
slurmd -D -N n1 &
slurmd -D -N n2 &
until [ "$(sinfo --noheader --states=idle --responding --format=%D)" = 2 ]; do sleep 0.05; done
salloc --nodes=2 --ntasks-per-node=2 sh -c 'env | grep ^SLURM_ > env; mv env allocation; exec sleep infinity' &
wait
`

// Slurm returns an allocation of the nodes n1 and n2, with two CPUs each. Slurm
// listens on every address, so it runs in a network that has only loopback.
func Slurm(t *testing.T, bin string) Cluster {
	need(t, "slurmctld", "slurmd", "srun", "munged", "mungekey", "ip", "nsenter")
	if os.Geteuid() != 0 {
		t.Skip("slurmd needs root")
	}
	private := []string{"--net", "--uts", "--pid", "--mount-proc", "--kill-child"}
	needNamespaces(t, private...)
	dir := t.TempDir()
	values := map[string]string{"dir": dir}
	write(t, filepath.Join(dir, "slurm.conf"), fill(slurmConfig, values))
	write(t, filepath.Join(dir, "gres.conf"), fill(gresConfig, values))

	cmd := exec.Command("unshare", slices.Concat(private, []string{"sh", "-ec", fill(slurmScript, values)})...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH") + ":/usr/sbin", "SLURM_CONF=" + filepath.Join(dir, "slurm.conf"), "RUN=" + dir}
	t.Cleanup(func() { Await(t, "Slurm to stop", func() bool { return len(processes(dir)) == 0 }) })
	serve(t, cmd)
	allocation := filepath.Join(dir, "allocation")
	Await(t, "an allocation", func() bool { return contents(allocation) != "" })
	return Cluster{
		Flags: []string{"--slurm"},
		bin:   bin,
		enter: []string{"nsenter", "--net", "--uts", fmt.Sprint("--target=", cmd.Process.Pid)},
		env:   strings.Split(strings.TrimSpace(contents(allocation)), "\n"),
	}
}
