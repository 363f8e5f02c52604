//go:build linux

package cluster

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

const sshdConfig = `
ListenAddress 127.0.0.1:$port
HostKey $dir/key
AuthorizedKeysFile $dir/key.pub
AuthenticationMethods publickey
PidFile none
StrictModes no
PermitUserRC no
MaxStartups 100
AcceptEnv RUN
SetEnv HOME=$dir PATH=$bin:/usr/bin:/bin
`

// The terminal and the command are asked for here to show that gomap overrules them.
const sshConfig = `
HostName 127.0.0.1
Port $port
IdentityFile $dir/key
IdentitiesOnly yes
IdentityAgent none
HostKeyAlias node
UserKnownHostsFile $dir/known_hosts
GlobalKnownHostsFile none
KexAlgorithms curve25519-sha256
BatchMode yes
RequestTTY force
RemoteCommand tmux attach
SendEnv RUN
`

// SSH returns the hosts n1 and n2, which are one sshd on a free port.
func SSH(t *testing.T, bin string) Cluster {
	sshd, dir := need(t, "sshd", "ssh-keygen"), t.TempDir()
	values := map[string]string{"dir": dir, "bin": bin, "port": freePort(t), "ssh": need(t, "ssh")}
	mustRun(t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(dir, "key")))
	for name, text := range map[string]string{
		"sshd_config": sshdConfig,
		"ssh_config":  sshConfig,
		".bashrc":     "export GPU=from-bashrc\n",
		"known_hosts": "node " + contents(filepath.Join(dir, "key.pub")),
		"ssh":         "#!/bin/sh\nexec $ssh -F $dir/ssh_config \"$@\"\n",
	} {
		write(t, filepath.Join(dir, name), fill(text, values))
	}
	argv := []string{sshd, "-D", "-e", "-f", filepath.Join(dir, "sshd_config")}
	if _, err := os.Stat("/run/sshd"); err != nil && os.Geteuid() == 0 {
		// As root, sshd insists on that folder. It gets one that nobody else sees.
		needNamespaces(t, "--mount")
		argv = append([]string{"unshare", "--mount", "sh", "-ec", `mount -t tmpfs none /run; mkdir /run/sshd; exec "$@"`, "sh"}, argv...)
	}
	log := serve(t, exec.Command(argv[0], argv[1:]...))
	Await(t, "sshd", func() bool { return strings.Contains(contents(log), "Server listening") })
	return Cluster{Flags: []string{"--ssh", "n1,n2"}, bin: bin, env: []string{"PATH=" + dir + ":" + os.Getenv("PATH")}}
}

// fill replaces each $name that has a value, and leaves all others alone.
func fill(text string, values map[string]string) string {
	for name, value := range values {
		text = strings.ReplaceAll(text, "$"+name, value)
	}
	return text
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}
