package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// sshHost is the name under which contenders reach the private sshd.
const sshHost = "node"

var sshPrograms = []string{"sshd", "ssh", "ssh-keygen"}

// The server's HOME keeps the user's start-up files out of every login's time.
const (
	serverConfig = `ListenAddress 127.0.0.1:%[2]d
HostKey "%[1]s/host_key"
AuthorizedKeysFile "%[1]s/user_key.pub"
AuthenticationMethods publickey
StrictModes no
PidFile none
SetEnv "HOME=%[1]s" "TMPDIR=%[1]s" "PATH=%[3]s" LC_ALL=C
`
	clientConfig = `HostName 127.0.0.1
Port %[2]d
HostKeyAlias %[3]s
UserKnownHostsFile "%[1]s/known_hosts"
IdentityFile "%[1]s/user_key"
IdentitiesOnly yes
IdentityAgent none
BatchMode yes
`
)

// startSSHD starts an sshd on a free loopback port, with throwaway keys in dir,
// and puts in bin an ssh that reaches only that server.
func startSSHD(ctx context.Context, dir, bin string) (stop func(), err error) {
	if err := configureSSH(ctx, dir, bin); err != nil {
		return nil, err
	}
	if os.Geteuid() == 0 {
		// As root, sshd insists on this folder, which its service makes at boot.
		if err := os.MkdirAll("/run/sshd", 0o755); err != nil {
			return nil, err
		}
	}
	sshd, err := exec.LookPath("sshd") // it re-executes itself, so it needs its full path
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	logFile := filepath.Join(dir, "sshd.log")
	server := command(ctx, sshd, "-D", "-E", logFile, "-f", filepath.Join(dir, "sshd_config"))
	if err := server.Start(); err != nil {
		cancel()
		return nil, err
	}
	stop = func() {
		cancel()
		_ = server.Wait() // it was killed
	}

	for deadline := time.Now().Add(5 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		said, err := exec.CommandContext(ctx, "ssh", sshHost, "true").CombinedOutput()
		if err == nil {
			return stop, nil
		}
		if time.Now().After(deadline) {
			stop()
			logged, _ := os.ReadFile(logFile)
			return nil, fmt.Errorf("%w\n%s%s", err, said, logged)
		}
	}
}

func configureSSH(ctx context.Context, dir, bin string) error {
	for _, key := range []string{"host_key", "user_key"} {
		keygen := exec.CommandContext(ctx, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(dir, key))
		if said, err := keygen.CombinedOutput(); err != nil {
			return fmt.Errorf("ssh-keygen: %w: %s", err, said)
		}
	}
	hostKey, err := os.ReadFile(filepath.Join(dir, "host_key.pub"))
	if err != nil {
		return err
	}
	ssh, err := exec.LookPath("ssh")
	if err != nil {
		return err
	}
	port, err := freePort()
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "known_hosts"), append([]byte(sshHost+" "), hostKey...), 0o600),
		os.WriteFile(filepath.Join(dir, "sshd_config"), fmt.Appendf(nil, serverConfig, dir, port, os.Getenv("PATH")), 0o600),
		os.WriteFile(filepath.Join(dir, "ssh_config"), fmt.Appendf(nil, clientConfig, dir, port, sshHost), 0o600),
		os.WriteFile(filepath.Join(bin, "ssh"), fmt.Appendf(nil, "#!/bin/sh\nexec '%s' -F '%s/ssh_config' \"$@\"\n", ssh, dir), 0o700),
	)
}

func freePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}
