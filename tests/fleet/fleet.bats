#!/usr/bin/env bats
# The Spark job, on a master and two workers, each worker with an executor process of its own.
load ../cli/helpers

setup() {
    common_setup
    local environment=$BUILD/fleet/env secret
    export PATH=$PATH:$environment/bin JAVA_HOME=$environment/lib/jvm PYSPARK_PYTHON=$environment/bin/python3
    SPARK_HOME=$("$PYSPARK_PYTHON" "$environment/bin/find_spark_home.py")
    export SPARK_HOME SPARK_SCALA_VERSION=2.13 SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=127.0.0.1
    export SPARK_LOCAL_DIRS=$PWD/scratch SPARK_CONF_DIR=$PWD/conf
    mkdir -p conf profiles binaries
    # The master and the workers have no switch for their web pages, so a filter with a key that nobody uses refuses
    # every request. The secret keeps this machine's other users from running code on the cluster.
    secret=$(head -c 48 /dev/urandom | base64 | tr +/ -_)
    cat >conf/spark-defaults.conf <<END
spark.master local-cluster[2,1,1024]
spark.scheduler.minRegisteredResourcesRatio 1
spark.scheduler.maxRegisteredResourcesWaitingTime 300s
spark.cores.max 2
spark.ui.enabled false
spark.master.rest.enabled false
spark.ui.filters org.apache.spark.ui.JWSFilter
spark.org.apache.spark.ui.JWSFilter.param.secretKey $secret
spark.authenticate true
spark.authenticate.secret $secret
END
    cat >conf/log4j2.properties <<END
rootLogger = info, file
appender.file.type = File
appender.file.name = file
appender.file.fileName = $PWD/spark.log
appender.file.layout.type = PatternLayout
END
}

teardown() {
    [[ -n ${BATS_TEST_COMPLETED:-} ]] || tail -n 30 spark.log messages seen/*
}

job() {
    "$SPARK_HOME/bin/spark-submit" "$ROOT/samples/fleet/fold_fleet.py" -o cluster.folded "$@"
}

# Three hosts' recordings, whose binary is only in binaries/, and their profiles in other formats.
fill_folder() {
    cp "$DATA/recordings/tiny" binaries
    for host in alpha beta 'gamma 12:00,b'; do
        mkdir "profiles/$host"
        cp "$DATA/recordings/version1.rec" "profiles/$host/plain.rec"
        gzip <"$DATA/recordings/version1.rec" >"profiles/$host/packed.rec.gz"
    done
    PYTHONPATH=$ROOT/tests/cli python3 -B - <<'END'
import random
from properties import FAMILIES, random_samples, save
rng = random.Random(1)
for number, name in enumerate(FAMILIES[0] * 2):
    save(rng, f"profiles/beta/{number}.{name}", name, random_samples(rng))
END
    : >profiles/empty
    echo 'half 1' >profiles/.upload
}

# A fold that first notes what listens, and how the cluster's web ports answer.
write_observer() {
    cat >observer <<END
#!/bin/sh
if mkdir '$PWD/seen' 2>/dev/null; then
    ss -Hltun | awk '{ print \$5 }' >'$PWD/seen/listening'
    sed -n 's/.*Bound .*UI to .*:\([0-9]*\)\$/\1/p' '$PWD/spark.log' | xargs -n 1 python3 -c 'import http.client, sys
page = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
page.request("GET", "/")
print(page.getresponse().status)' >'$PWD/seen/pages'
fi
exec '$BUILD/bin/fold' "\$@"
END
    chmod +x observer
}

@test "two workers write the bytes of one fold, and pass its warnings on" {
    fill_folder
    write_observer
    job profiles --symfs binaries --fold "'$PWD/observer'" --batch 3 --lines >messages
    fold --header --symfs "$PWD/binaries" --lines profiles/*/* >one.folded
    cmp cluster.folded one.folded
    [[ $(grep '^tiny;.*;heavy (' cluster.folded | total -) == $((6 * 9009009)) ]]
    grep -q 'profiles/empty is empty' messages
    grep -q "not found: /absent/app" messages
    [[ $(sed -n 's/.*Finished task.*(executor \([0-9]*\)).*/\1/p' spark.log | sort -u | xargs) == '0 1' ]]
    [[ $(xargs <seen/pages) == '403 403 403' ]]
    if [[ -n ${FLEET_OWN_NETWORK:-} ]]; then
        run -1 grep -Ev '^(127\.0\.0\.1|\[::ffff:127\.0\.0\.1\]|\[::1\]):' seen/listening
        [[ -s seen/listening ]]
    else
        echo '# skipped the check of listening sockets: no network namespace is allowed here' >&3
    fi
}

@test "a bad file fails the job with fold's message, and nothing is written" {
    echo 'a;b 1' | tee profiles/1 >profiles/2
    echo 'no profile' >profiles/3
    run -1 job profiles --fold "'$BUILD/bin/fold'" --batch 2
    [[ ! -e cluster.folded && $output == *"profiles/3: this is not a profile"* && $output != *Traceback* ]]
}

@test "a missing or empty folder is refused" {
    run -1 job missing
    [[ $output == *"No such file"*missing* ]]
    run -1 job profiles
    [[ $output == *"holds no profiles"* ]]
}
