# Puts the agent on every robot, each with its name in the inventory as its robot_id.
#   ansible-playbook -i INVENTORY packaging/ansible/agent.yml -e config=$PWD/robot.toml
# The inventory needs a group `robots`. The config must have no robot_id of its own, and any message_definitions must be
# absolute paths that are on the robots.
- name: Install Backtrail's agent
  hosts: robots
  become: true
  gather_facts: false
  vars:
    # Holds a .deb for each architecture in the fleet.
    packages: "{{ playbook_dir }}/../../dist"
    version: 0.1.0
  tasks:
    - name: Ask for the architecture
      ansible.builtin.command: dpkg --print-architecture
      register: architecture
      changed_when: false
      check_mode: false

    - name: Copy the package
      ansible.builtin.copy:
        src: "{{ packages }}/backtrail-agent_{{ version }}_{{ architecture.stdout }}.deb"
        dest: /var/cache/backtrail-agent.deb
        mode: "0644"

    - name: Install it
      ansible.builtin.apt:
        deb: /var/cache/backtrail-agent.deb
      when: not ansible_check_mode

    - name: Write robot.toml, if the agent accepts it
      ansible.builtin.copy:
        content: "robot_id = {{ inventory_hostname | to_json }}\n{{ lookup('file', config) }}\n"
        dest: /etc/backtrail/robot.toml
        mode: "0644"
        validate: backtrail-agent check --http 127.0.0.1:0 --config %s
      notify: Restart the agent

  handlers:
    - name: Restart the agent
      ansible.builtin.systemd:
        name: backtrail-agent
        state: restarted
