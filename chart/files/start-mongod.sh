# MongoDB as a replica set of one, which `crawlyard set-up mongodb` initiates.
set -eu

# A replica set with logins needs a key. With no other member to share it, any key will do.
rm -f /tmp/member.key
(umask 077 && head -c 48 /dev/urandom | base64 >/tmp/member.key)

# Without this, MongoDB 8 crashes on Linux 6.19 to 7.0.
export GLIBC_TUNABLES=glibc.pthread.rseq=1

exec mongod --quiet --nounixsocket --bind_ip_all --dbpath=/data/db \
  --replSet=crawlyard --keyFile=/tmp/member.key --oplogSize=1024 \
  --setParameter=diagnosticDataCollectionEnabled=false \
  --setParameter=shutdownTimeoutMillisForSignaledShutdown=0 \
  --setParameter=minSnapshotHistoryWindowInSeconds=5 "$@"
