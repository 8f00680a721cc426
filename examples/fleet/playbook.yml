# Installs hookcell, the policy and lock-down, ships the records, and schedules the heartbeat. See docs/guides/teams.md.
- name: Roll out hookcell
  hosts: developers
  become: true
  gather_facts: false
  vars:
    hookcell_binary: hookcell
    hookcell_agents: [claude, codex]
    hookcell_staging: /var/cache/hookcell-policy

  tasks:
    - name: Install rsyslog and cron
      ansible.builtin.package:
        name: [rsyslog, rsyslog-gnutls, cron]
      tags: packages

    - name: Have rsyslog note which account sent each message
      ansible.builtin.lineinfile:
        path: /etc/rsyslog.conf
        regexp: '^module\(load="imuxsock"'
        line: 'module(load="imuxsock" SysSock.Annotate="on" SysSock.ParseTrusted="on")'
      notify: Restart rsyslog

    - name: Forward the records to the collector
      ansible.builtin.template:
        src: rsyslog/machine.conf.j2
        dest: /etc/rsyslog.d/10-hookcell.conf
        mode: "0644"
      notify: Restart rsyslog

    # It comes before the policy, which may have keys that only this version knows.
    - name: Install the binary
      ansible.builtin.copy:
        src: "{{ hookcell_binary }}"
        dest: /usr/local/bin/hookcell
        owner: root
        mode: "0755"

    - name: Ship the policy and what it pins
      ansible.builtin.copy:
        src: policy/
        dest: "{{ hookcell_staging }}/"
        owner: root
        mode: preserve
      tags: policy

    - name: Check the policy and swap it in
      ansible.builtin.command:
        argv: [/usr/local/bin/hookcell, policy, install, "{{ hookcell_staging }}", --yes]
      register: hookcell_policy
      changed_when: "'Unchanged' not in hookcell_policy.stdout"
      tags: policy

    - name: Lock the agents down
      ansible.builtin.command:
        argv: [/usr/local/bin/hookcell, install, "{{ item }}", --lockdown, --yes]
      loop: "{{ hookcell_agents }}"
      register: hookcell_lockdown
      changed_when: "'locked down already' not in hookcell_lockdown.stdout"

    # Each user has hooks and plugins of their own, so each has a heartbeat.
    - name: Schedule the heartbeat
      ansible.builtin.copy:
        dest: /etc/cron.d/hookcell
        mode: "0644"
        content: |
          {% set digest = hookcell_policy.stdout | regex_search('[0-9a-f]{64}') %}
          {% for user in hookcell_users %}
          {{ 60 | random(seed=inventory_hostname) }} * * * * {{ user }} /usr/local/bin/hookcell doctor --report --expect-policy {{ digest }} >/dev/null 2>&1
          {% endfor %}
      when: not ansible_check_mode
      tags: policy

  handlers:
    - name: Restart rsyslog
      ansible.builtin.service:
        name: rsyslog
        state: restarted
