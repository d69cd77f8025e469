package io.horolog.spring;

import io.horolog.Connection;
import io.horolog.Worker;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationUnit;
import org.springframework.util.StringUtils;

/** The properties under "horolog", which docs/spring.md lists. Those without a default here are null if not set. */
@ConfigurationProperties("horolog")
record HorologProperties(
        String server,
        String token,
        String tokenFile,
        String tlsCa,
        String tlsCert,
        String tlsKey,
        String application,
        String group,
        String name,
        Integer concurrency,
        @DurationUnit(ChronoUnit.SECONDS) Duration lease,
        @DurationUnit(ChronoUnit.SECONDS) Duration drain,
        @DefaultValue Map<String, String> labels,
        @DefaultValue List<String> capabilities,
        @DefaultValue List<String> expose,
        @DefaultValue List<String> local) {

    Connection connection() {
        // With a default address, a forgotten setting would only show as jobs that never run.
        String servers = given(server).orElseThrow(() -> new IllegalStateException(
                "no Horolog server is set; set HOROLOG_SERVER or horolog.server, or horolog.enabled=false to run "
                        + "@Scheduled methods in this process"));
        return Connection.to(servers, given(token).orElse(""))
                .withTokenFile(given(token).isPresent() ? null : file(tokenFile))
                .withTlsCa(file(tlsCa))
                .withTlsIdentity(file(tlsCert), file(tlsKey));
    }

    void configure(Worker.Builder worker) {
        given(name).ifPresent(worker::name);
        Optional.ofNullable(concurrency).ifPresent(worker::concurrency);
        Optional.ofNullable(lease).ifPresent(worker::lease);
        Optional.ofNullable(drain).ifPresent(worker::drain);
        labels.forEach(worker::label);
        capabilities.forEach(worker::capability);
    }

    /** Leaves out the token and the addresses, which may be secret. */
    @Override
    public String toString() {
        return "HorologProperties[application=" + application + ", group=" + group + "]";
    }

    static Optional<String> given(String text) {
        return Optional.ofNullable(text).filter(StringUtils::hasText);
    }

    private static Path file(String name) {
        return given(name).map(Path::of).orElse(null);
    }
}
